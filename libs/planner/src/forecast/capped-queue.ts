import { HOUR, SECOND } from '@drover/fleet';
import type { Probe } from '../memory';
import { EPSILON, sumOf } from '../numbers';
import { capacity, isIdle } from '../observe/observation';
import { rateInUse } from './arrivals';
import type { Outlook } from './outlook';

/** Each trial adds this share of the fleet, so that its effect stands out from the noise. */
const STEP = 0.25;
/** Shares of the added rate that must show up as paid proofs: to pass early, and at the end. */
const CLEAR_GAIN = 0.9;
const ENOUGH_GAIN = 0.5;
const MOST_DOUBLINGS = 4;

export interface ProbeAdvice {
  probe: Probe;
  paid: number;
  /** The capacity to try, or 0. */
  wanted: number;
  /** The most capacity that has been seen to pay, and what the operator's own work needs. */
  limit: number;
}

export function probeCappedQueue(past: Probe | null, outlook: Outlook): ProbeAdvice {
  const { now, demand, running, booting, projected, boot, patience } = outlook;
  // Completions are averaged over the recent past, so they take this long to show a change.
  const settling = Math.max(boot, patience / 2);
  const paid = paidRate(outlook);
  const saturated = demand.pending > 0 && running.length > 0 && !running.some(isIdle);
  const saturated_since = saturated ? (past?.saturated_since ?? now) : null;
  let setback = past?.setback ?? null;
  let trial = past?.trial && projected > past.trial.capacity + EPSILON ? past.trial : null;

  const stepBack = (capacity: number, count: number) => ({
    capacity,
    count,
    until: now + 2 * settling * 2 ** count,
  });

  if (trial && booting.length === 0) {
    const running_at = trial.running_at ?? now;
    const gain = (paid - trial.paid) / (projected - trial.capacity);
    const tried = now - running_at;
    if (tried >= settling && gain < ENOUGH_GAIN) {
      setback = stepBack(trial.capacity, Math.min(MOST_DOUBLINGS, (setback?.count ?? 0) + 1));
      trial = null;
    } else if (tried >= settling || (tried >= boot / 4 && gain >= CLEAR_GAIN)) {
      [trial, setback] = [null, null];
    } else {
      trial = { ...trial, running_at };
    }
  }

  const busySince = Math.max(saturated_since ?? now, ...running.map(({ since }) => since));
  // The market has shrunk, and the fleet is kept busy with work that nobody pays for.
  if (
    !trial &&
    running.length > 1 &&
    now - busySince >= settling &&
    paid < ENOUGH_GAIN * capacity(running)
  ) {
    setback = stepBack(Math.max(1, paid), 1);
  }

  const limit = setback && now < setback.until ? setback.capacity : Infinity;
  const lasting = saturated_since !== null && now - saturated_since >= boot / 4;
  const starts = !trial && lasting && booting.length === 0 && limit === Infinity;
  if (starts) trial = { capacity: projected, paid, running_at: null };
  const wanted = starts ? (1 + STEP) * projected : 0;
  const probe = { saturated_since, trial, setback };
  return { probe, paid, wanted, limit: limit + rateForOwnWork(outlook) };
}

/** The operator's own proofs are worth as much as those that the market pays for. */
function paidRate(outlook: Outlook): number {
  const { paid_completions_per_hr: paid, completions_per_hr, own } = outlook.demand;
  if (paid !== undefined) return paid + (own?.completions_per_hr ?? 0);
  return completions_per_hr ?? rateInUse(outlook);
}

/** What the market does not pay for limits the market's share, and never the operator's sealing. */
function rateForOwnWork({ demand, patience, boot }: Outlook): number {
  if (!demand.own) return 0;
  const work = demand.own.pending + sumOf(demand.upcoming, ({ count }) => count);
  const left = patience - boot - (demand.oldest_wait_s ?? 0) * SECOND;
  return (work * HOUR) / Math.max(left, (patience - boot) / 4);
}
