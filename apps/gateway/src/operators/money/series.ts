import type { SeriesPoint } from '@drover/api';
import {
  priceAt,
  rateOf,
  rfc3339,
  spentBetween,
  type Demand,
  type Instant,
  type RateHistory,
} from '@drover/fleet';
import type { InstanceRecord } from '@drover/read-model';
import { outbidSpells } from '../fleet/outbid-spells';

/** Evenly spaced samples of the past, filled in from records and readings as they go by. */
export class Series {
  readonly stepMs: number;
  private readonly samples: { at: Instant; point: SeriesPoint }[];

  constructor(
    private readonly from: Instant,
    to: Instant,
    count: number,
  ) {
    this.stepMs = (to - from) / (count - 1);
    this.samples = Array.from({ length: count }, (_, index) => {
      const at = Math.round(from + index * this.stepMs);
      return { at, point: blank(at) };
    });
  }

  get points(): SeriesPoint[] {
    return this.samples.map(({ point }) => point);
  }

  addInstance(record: InstanceRecord, rateHistory: RateHistory): void {
    const rate = rateOf(rateHistory, record);
    const spells = outbidSpells(record);
    const billsFrom = record.launch ? record.created_at : (record.billed_from ?? Infinity);
    for (const { at, point } of this.between(Math.min(record.created_at, billsFrom), Infinity)) {
      const state = record.history.findLast((step) => step.at <= at)?.state ?? 'killed';
      const hasGpus = !spells.some(({ from, to }) => from <= at && at < (to ?? Infinity));
      if (state === 'running' && hasGpus) point.capacity_proofs_hr += rate;
      if (state !== 'killed' && state !== 'draining' && hasGpus) point.projected_proofs_hr += rate;
      if (billsFrom <= at && at < (record.ended_at ?? Infinity)) {
        point.instances++;
        point.dph += priceAt(record, at);
      }
      point.spent_usd += spentBetween(record, this.from, at);
    }
  }

  /** A reading stands until a later one, or until it is stale. Add them oldest first. */
  addDemand(demand: Demand, staleMs: number): void {
    const { pending, running, arrivals_per_hr, completions_per_hr } = demand;
    const at = Date.parse(demand.observed_at);
    for (const { point } of this.between(at, at + staleMs)) {
      Object.assign(point, { pending, running, arrivals_per_hr, completions_per_hr });
    }
  }

  private between(from: Instant, to: Instant) {
    const place = (at: Instant) => Math.max(0, (at - this.from) / this.stepMs);
    return this.samples
      .slice(Math.floor(place(from)), Math.ceil(place(to)) + 1)
      .filter(({ at }) => from <= at && at <= to);
  }
}

const blank = (at: Instant): SeriesPoint => ({
  time: rfc3339(at),
  pending: null,
  running: null,
  arrivals_per_hr: null,
  completions_per_hr: null,
  capacity_proofs_hr: 0,
  projected_proofs_hr: 0,
  instances: 0,
  dph: 0,
  spent_usd: 0,
});
