import { HOUR } from '@drover/fleet';
import type { ArrivalHistory, Hindsight } from '../memory';
import { EPSILON, sumOf } from '../numbers';
import { arrivalRate } from './arrivals';
import type { Outlook } from './outlook';

/** Arrivals are counted in this many slots an objective, for two days at the default objective. */
const SLOTS = 12;
const MOST_SLOTS = 24 * SLOTS;
const LEAST_SLOTS = 6 * SLOTS;
const SLOTS_A_REPLAY = SLOTS / 2;
/** The reserves compared: even steps, up to one that the mean demand would half fill. */
const CANDIDATES = 16;
const LEAST_USE = 0.5;
/** A reserve lapses as far as the arrivals of this many objectives would not half fill it. */
const LAPSE = 2;
/** The replay is coarse, so a smaller saving than this share of the cost means nothing. */
const LEAST_SAVING = 0.02;

/** Times in slots. */
interface Boots {
  /** What a worker that comes up costs, traffic and failed attempts included. */
  cost: number;
  /** How long after a proof arrives a worker that is launched for it can start. */
  delay: number;
}

export function lookBack(
  past: Hindsight | null,
  history: ArrivalHistory,
  outlook: Outlook,
): Hindsight | null {
  const { now, demand, reachable, patience, boot, boot_worth, typical_rate } = outlook;
  // A capped queue's arrivals only echo the fleet's size.
  if (demand.capped || !reachable) return null;
  const slot = patience / SLOTS;
  const unbroken = past?.slot === slot && past.until >= history.watching_since && past.until <= now;
  const known = unbroken ? past : { slot, counts: [], until: now, notice_at: null, reserve: 0 };
  const notice_at = demand.upcoming.some(({ count }) => count > 0) ? now : known.notice_at;

  // The latest arrivals may yet be corrected, so the record stays a slot behind.
  const ended = Math.floor((now - known.until) / slot) - 1;
  if (ended < SLOTS_A_REPLAY) return { ...known, notice_at };
  const latest = Array.from({ length: ended }, (_, index) => {
    const ago = now - known.until - (index + 1) * slot;
    return (arrivalRate(history, slot, ago) * slot) / HOUR;
  });
  const counts = [...known.counts, ...latest].slice(-MOST_SLOTS);

  const loads = counts.map((count) => (count * HOUR) / slot / typical_rate);
  const announced = notice_at !== null && now - notice_at < MOST_SLOTS * slot;
  const boots = { cost: boot_worth / slot, delay: announced ? 0 : boot / slot };
  const reserve = loads.length < LEAST_SLOTS ? 0 : bestReserve(loads, boots);
  return { slot, counts, until: known.until + ended * slot, notice_at, reserve };
}

/** The workers to keep now, even if they idle. */
export function reserveNow(
  hindsight: Hindsight | null,
  history: ArrivalHistory,
  { patience, typical_rate }: Outlook,
): number {
  if (!hindsight?.reserve) return 0;
  return unlapsed(hindsight.reserve, arrivalRate(history, LAPSE * patience) / typical_rate);
}

const unlapsed = (reserve: number, recentLoad: number): number =>
  Math.min(reserve, Math.ceil(recentLoad / LEAST_USE - EPSILON));

const mean = (loads: readonly number[]): number => sumOf(loads, (load) => load) / loads.length;

/** `loads` is the demand of each slot, in workers. */
function bestReserve(loads: readonly number[], boots: Boots): number {
  const step = mean(loads) / LEAST_USE / CANDIDATES;
  const sizes = Array.from({ length: CANDIDATES }, (_, index) => Math.round((index + 1) * step));
  let [best, least] = [0, (1 - LEAST_SAVING) * replayedCost(loads, 0, boots)];
  for (const size of new Set(sizes)) {
    const cost = replayedCost(loads, size, boots);
    if (cost < least) [best, least] = [size, cost];
  }
  // One run of bursts is no pattern, so the reserve must have paid in both halves of the record.
  const halves = [loads.slice(0, loads.length / 2), loads.slice(loads.length / 2)];
  const paid = (half: number[]) => replayedCost(half, best, boots) < replayedCost(half, 0, boots);
  return best > 0 && halves.every(paid) ? best : 0;
}

/**
 * The worker-slots billed under a sketch of the planner's own rules. A boot counts as work in the
 * queue, and a launch leaves no slack, so nobody is stopped for an objective after one.
 */
function replayedCost(loads: readonly number[], reserve: number, boots: Boots): number {
  const span = LAPSE * SLOTS;
  let workers = Math.max(reserve, mean(loads));
  let [queued, recent, tightUntil, cost] = [0, 0, 0, 0];
  for (let slot = 0; slot < loads.length; slot++) {
    const load = loads[slot] ?? 0;
    queued += load;
    recent += load - (slot < span ? 0 : (loads[slot - span] ?? 0));
    const launches = Math.ceil((queued - workers * SLOTS) / (SLOTS - boots.delay) - EPSILON);
    if (launches > 0) {
      workers += launches;
      queued += launches * boots.delay;
      cost += launches * (boots.cost - boots.delay);
      tightUntil = slot + SLOTS;
    } else if (slot >= tightUntil) {
      const floor = slot < span ? reserve : unlapsed(reserve, recent / span);
      workers = Math.min(workers, Math.max(floor, Math.round(load + queued / (SLOTS / 2))));
    }
    cost += workers;
    queued = Math.max(0, queued - workers);
  }
  return cost + queued;
}
