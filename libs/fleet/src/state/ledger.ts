import type { WorkKind } from '../model/jobs';
import type { BilledAs } from '../model/rental';
import { DAY, HOUR, startOfDay, type Instant } from '../model/time';

/** A time at one price. It lasts until the next one begins. */
export interface Stretch {
  from: Instant;
  /** `unobserved`: it went at some time in this stretch. */
  state: BilledAs | 'unobserved' | 'gone';
  /** The whole price, which is due while it runs. While it loads or is stopped, only the disk is. */
  dph: number;
  disk_dph: number;
}

/** `unfinished_usd` is the most that a download can have cost which was cut short. */
export type MeterName = 'download_usd' | 'unfinished_usd' | 'inputs_usd' | 'proofs' | 'idle_s';
export type KindMeterName = `${WorkKind}_${'proofs' | 'work_s'}`;

/** The marketplace's latest charge for the UTC day that begins at `day`. */
interface DayCharge {
  vast_id: number;
  day: Instant;
  usd: number;
  excess_usd: number;
}

/** What one instance was billed for and what it did, by time. Every figure is a sum over it. */
export interface Ledger {
  stretches: readonly Stretch[];
  meters: Record<MeterName, Meter> & Partial<Record<KindMeterName, Meter>>;
  charges?: readonly DayCharge[];
}

export const EMPTY_LEDGER: Ledger = {
  stretches: [],
  meters: { download_usd: [], unfinished_usd: [], inputs_usd: [], proofs: [], idle_s: [] },
};

/** The same ledger on a clock that is `by` milliseconds ahead. Charges keep vast.ai's dates. */
export const shiftLedger = ({ stretches, meters, ...rest }: Ledger, by: number): Ledger => ({
  ...rest,
  stretches: stretches.map((stretch) => ({ ...stretch, from: stretch.from + by })),
  meters: Object.fromEntries<Meter>(
    Object.entries(meters).map(([name, meter]) => [name, meter.map(([at, sum]) => [at + by, sum])]),
  ) as Ledger['meters'],
});

type Reading = readonly [at: Instant, total: number];

/** A total that only rises, and is taken to rise evenly between its readings. Oldest first. */
export type Meter = readonly Reading[];

/** So that a long rental's record stays small: past each age, one reading is kept for each step. */
const THINNING = [
  { age: DAY, step: HOUR },
  { age: 7 * DAY, step: DAY },
];

export const totalOf = (meter: Meter): number => meter.at(-1)?.[1] ?? 0;

export function readAt(meter: Meter, at: Instant): number {
  const index = meter.findLastIndex(([time]) => time <= at);
  const [before, after] = [meter[index], meter[index + 1]];
  if (!before || !after) return before?.[1] ?? 0;
  return before[1] + ((after[1] - before[1]) * (at - before[0])) / (after[0] - before[0]);
}

export const riseBetween = (meter: Meter, from: Instant, to: Instant): number =>
  from < to ? readAt(meter, to) - readAt(meter, from) : 0;

/** The meter, having reached `total` between two times. A lower total corrects the past. */
export function reached(meter: Meter, total: number, from: Instant, to: Instant): Meter {
  const [lastAt, last] = meter.at(-1) ?? [-Infinity, 0];
  if (total === last) return meter;
  if (total < last) return meter.map(([at, earlier]) => [at, Math.min(earlier, total)]);
  if (to <= lastAt) return meter.with(-1, [lastAt, total]);
  const start: Meter = from > lastAt ? [[Math.min(from, to), last]] : [];
  const next: Meter = [...meter, ...start, [to, total]];
  const today = startOfDay(to);
  return lastAt >= today
    ? next
    : THINNING.reduce((kept, { age, step }) => thinned(kept, today - age, step), next);
}

/** Before `until`, a step that holds readings keeps only what the meter read at its two ends. */
function thinned(meter: Meter, until: Instant, step: number): Meter {
  const [first, last] = [meter[0]?.[0] ?? 0, meter.at(-1)?.[0] ?? 0];
  const times = meter.flatMap(([at]) =>
    at < until ? [Math.floor(at / step) * step, Math.ceil(at / step) * step] : at,
  );
  return [...new Set(times.map((at) => Math.min(last, Math.max(first, at))))]
    .sort((a, b) => a - b)
    .map((at) => [at, readAt(meter, at)]);
}
