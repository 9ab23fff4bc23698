import { sum } from './model/figures';
import { HOUR, SECOND } from './model/time';
import type { Fleet } from './state/fleet';
import { isComing, isSuspended, takesWork, tallyOf, type Instance } from './state/instance';
import { rateIn } from './state/job-record';
import type { Machine } from './state/machine';
import {
  hardwareKey,
  mostBelieved,
  type Hardware,
  type ModelRecord,
  type Models,
  type TrackRecord,
} from './state/track-record';

/** What a rate is estimated from. A `Fleet` is one; the read model makes another. */
export interface RateHistory {
  machines: { get(machineId: string): Machine | undefined };
  models: Models;
  settings: { min_rate: number };
}

/** Proofs per hour. `proven` if delivered proofs show it, and not only the host's benchmark. */
interface Rated {
  rate: number;
  proven?: boolean;
}

export interface Capacity {
  capacity_proofs_hr: number;
  /** With everything that is still booting or restarting. What is outbid counts in neither. */
  projected_proofs_hr: number;
}

/** So many delivered proofs say more than the benchmark. */
const PROOFS_THAT_PROVE = 10;
/** A gate of zero says nothing of what untried hardware will do. */
const UNTRIED_RATE = 30;

/** What that machine, else its GPU model, has done. Null if neither has been tried. */
export function recordedRate(machine?: TrackRecord, model?: ModelRecord): number | null {
  const own = [machine?.real_rate, machine?.rate].find((figure) => figure && figure.weight > 0);
  if (own) return Math.min(own.mean, mostBelieved(model));
  return model && model.rate.weight > 0 ? model.rate.mean : null;
}

/** What a launch adds. Never less than the gate, because a slower machine does not stay. */
export const rateAboveGate = (recorded: number | null, minRate: number): number =>
  recorded === null ? minRate || UNTRIED_RATE : Math.max(recorded, minRate);

export function expectedRate(
  { machines, models, settings }: RateHistory,
  hardware: Hardware & { machine_id: number | null },
  minRate = settings.min_rate,
): number {
  const key = hardwareKey(hardware);
  const machine = machines.get(String(hardware.machine_id))?.results[key];
  return rateAboveGate(recordedRate(machine, models[key]), minRate);
}

export function rated(rateHistory: RateHistory, instance: Instance): Required<Rated> {
  if (isSuspended(instance)) return { rate: 0, proven: false };
  const tally = tallyOf(instance);
  const delivered = tally && tally.done >= PROOFS_THAT_PROVE ? rateIn(tally.recent) : null;
  if (delivered !== null) return { rate: delivered, proven: true };
  const { bench_rate, min_rate } = instance;
  const rate =
    bench_rate === null
      ? expectedRate(rateHistory, instance, min_rate)
      : Math.min(bench_rate, mostBelieved(rateHistory.models[hardwareKey(instance)]));
  return { rate, proven: false };
}

export const rateOf = (rateHistory: RateHistory, instance: Instance): number =>
  rated(rateHistory, instance).rate;

/** What a worker counts for when another is to be stopped. A claim displaces no better worker. */
export function rateBeside({ rate, proven }: Rated, stopped: Rated): number {
  if (proven) return rate;
  return stopped.proven ? 0 : Math.min(rate, stopped.rate || rate);
}

export function capacityOf(rateHistory: RateHistory, instances: Iterable<Instance>): Capacity {
  const all = [...instances];
  const rates = (some: Instance[]) => sum(some.map((instance) => rateOf(rateHistory, instance)));
  const running = rates(all.filter(takesWork));
  return {
    capacity_proofs_hr: running,
    projected_proofs_hr: running + rates(all.filter(isComing)),
  };
}

/** Of the GPU model that takes longest. An hour until one has been timed. */
export const slowestBoot = ({ models }: Fleet): number =>
  Math.max(0, ...Object.values(models).map(({ boot_s }) => (boot_s.weight > 0 ? boot_s.mean : 0))) *
    SECOND || HOUR;
