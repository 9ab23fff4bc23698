// What the demand feed shows of when proofs came, and of how long before they were announced.
import {
  DAY,
  forRentals,
  HOUR,
  SECOND,
  sum,
  type Demand,
  type Instant,
  type Settings,
} from '@drover/fleet';
import type { Batch } from '../memory';

/** How far back the demand is replayed. */
export const RECENT_DEMAND = DAY;
/** Proofs are replayed in batches, with no more than this many to an objective. */
const STEPS_PER_WAIT = 50;

interface RecentDemand {
  /** Oldest first, with those that are announced. */
  arrivals: Batch[];
  /** How long before it comes a proof is announced, on average. */
  notice: number;
}

interface Reading extends Demand {
  at: Instant;
  /** The time in which its new proofs came, and as much of that as its rates hold for. */
  span: number;
  gap: number;
}

const mean = (figures: number[]): number => sum(figures) / figures.length;

const hourlyRate = (one: Demand): number =>
  forRentals(one).arrivals_per_hr ?? one.arrivals_per_hr ?? one.completions_per_hr ?? 0;

export function recentDemand(feed: readonly Demand[], settings: Settings): RecentDemand {
  const staleAfter = settings.demand_stale_s * SECOND;
  const step = Math.max(SECOND, (settings.wait_slo_s * SECOND) / STEPS_PER_WAIT);
  const readings = feed.map((one, index): Reading => {
    const at = Date.parse(one.observed_at);
    const [reading, before] = [forRentals(one), feed[index - 1]];
    // A backlog that is there at first did not come all at once.
    if (!before) return { ...reading, at, span: (reading.oldest_wait_s ?? 3600) * SECOND, gap: 0 };
    const span = Math.max(0, at - Date.parse(before.observed_at));
    return { ...reading, at, span, gap: Math.min(span, staleAfter) };
  });
  const [first, last] = [readings[0], readings.at(-1)];
  if (!first || !last) return { arrivals: [], notice: 0 };

  // A young feed is taken to have been as it is, or a floor under the mean rate would pass.
  const unseen = Math.max(0, RECENT_DEMAND - (last.at - first.at));
  const wholeHours = feed.filter(
    (one) => Date.parse(one.observed_at) >= Math.min(last.at, first.at + HOUR),
  );
  const rate = mean(wholeHours.map(hourlyRate)) / HOUR;
  const arrivals = [
    ...spread(rate * unseen, first.at, unseen, step),
    ...arrivalsIn(readings, step),
    ...last.upcoming.map(({ in_s, count }) => ({ at: last.at + in_s * SECOND, count })),
  ].filter(({ count }) => count > 0);

  // Little's law. A sector that is stuck stays announced, but lengthens no other's notice.
  const announced = mean(readings.map(({ upcoming }) => sum(upcoming.map(({ count }) => count))));
  const furthest = readings
    .flatMap(({ upcoming }) => upcoming)
    .reduce((most, { in_s }) => Math.max(most, in_s * SECOND), 0);
  const perMs = sum(arrivals.map(({ count }) => count)) / RECENT_DEMAND;
  const notice = announced > 0 ? Math.min(furthest, announced / perMs) : 0;
  return { arrivals: arrivals.sort((a, b) => a.at - b.at), notice };
}

/**
 * No one figure tells when proofs came: the hourly ones lag, and the queue hides what is served at
 * once. Each gives a least total so far, and the larger counts.
 */
function arrivalsIn(readings: readonly Reading[], step: number): Batch[] {
  // The hourly figure says how many were served, half an hour late, and `running` says when.
  const hourly = (one: Reading | undefined) => one?.completions_per_hr ?? 0;
  const lag = ((hourly(readings.at(-1)) - hourly(readings[0])) * HOUR) / 2;
  const served = Math.max(0, lag + sum(readings.map((one) => one.gap * hourly(one))));
  const worked = sum(readings.map((one) => one.gap * one.running));
  let [total, reported, completed, queue] = [0, 0, 0, 0];
  return readings.flatMap((reading) => {
    const { at, span, gap, pending, running, arrivals_per_hr, completions_per_hr } = reading;
    const serving = worked > 0 ? (running * served) / worked : (completions_per_hr ?? 0);
    completed += (serving * gap) / HOUR;
    reported += ((arrivals_per_hr ?? 0) * gap) / HOUR;
    const growth = Math.max(0, pending + running - queue);
    queue = pending + running;
    const count = Math.max(growth, Math.max(reported, completed + queue) - total);
    total += count;
    return spread(count, at, span, step);
  });
}

/** So many proofs, evenly over the span that ends at `end`. */
function spread(count: number, end: Instant, span: number, step: number): Batch[] {
  const length = Math.ceil(Math.min(count, Math.max(1, span / step)));
  return Array.from({ length }, (_, index) => ({
    at: end - (span * index) / length,
    count: count / length,
  }));
}
