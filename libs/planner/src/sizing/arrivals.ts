import { capacity, isIdle, type Situation } from '../situation';
import { EPSILON, HOUR, SECOND, type Instant } from '../units';

/** History is kept for this many objectives, in this many slots each. That bounds the memory. */
export const OBJECTIVES_KEPT = 3;
const SLOTS_PER_OBJECTIVE = 120;

/** Proofs that arrived together. */
export interface Batch {
  at: Instant;
  count: number;
}

/** When proofs arrived, worked out from how the queue's length moved while the fleet served it. */
export interface ArrivalHistory {
  watching_since: Instant;
  seen_at: Instant;
  /** The time between the last two looks. */
  gap: number;
  pending: number;
  /** Oldest first. */
  batches: Batch[];
}

export function observeArrivals(past: ArrivalHistory | null, situation: Situation): ArrivalHistory {
  const { now, demand, patience } = situation;
  if (!past || now < past.seen_at || now - past.seen_at > patience) return firstSight(situation);

  const firstKept = past.batches.findIndex(({ at }) => at >= now - OBJECTIVES_KEPT * patience);
  const batches = firstKept < 0 ? [] : past.batches.slice(firstKept);
  let arrived = demand.pending - past.pending + servedSince(past.seen_at, situation);
  // Proofs leave the queue in lumps, so one look can overcount and the next must take it back.
  let at = (past.seen_at + now) / 2;
  const slotStart = at - patience / SLOTS_PER_OBJECTIVE;
  for (let last = batches.at(-1); last; last = batches.at(-1)) {
    if (arrived >= -EPSILON && last.at <= slotStart) break;
    batches.pop();
    arrived += last.count;
    at = last.at;
  }
  if (arrived > EPSILON) batches.push({ at, count: arrived });

  const gap = now - past.seen_at || past.gap;
  return { ...past, seen_at: now, gap, pending: demand.pending, batches };
}

function firstSight({ now, demand, patience }: Situation): ArrivalHistory {
  const age = Math.min((demand.oldest_wait_s ?? 0) * SECOND, OBJECTIVES_KEPT * patience);
  const slots = Math.max(1, Math.floor((age / patience) * SLOTS_PER_OBJECTIVE));
  const batches = Array.from({ length: demand.pending > 0 ? slots : 0 }, (_, slot) => ({
    at: now - age * (1 - slot / slots),
    count: demand.pending / slots,
  }));
  return { watching_since: now, seen_at: now, gap: 0, pending: demand.pending, batches };
}

/** Proofs per hour being served. With an empty queue, only what the queue shows running counts. */
export function rateInUse({ demand, running }: Situation): number {
  let [busy, rate] = [0, 0];
  for (const worker of running) {
    if (isIdle(worker)) continue;
    busy++;
    rate += worker.rate;
  }
  return busy === 0 || demand.pending > 0 ? rate : rate * Math.min(1, demand.running / busy);
}

function servedSince(then: Instant, situation: Situation): number {
  const { now, running } = situation;
  const total = capacity(running);
  if (total === 0) return 0;
  let possible = 0;
  for (const { rate, since } of running)
    possible += rate * Math.max(0, now - Math.max(since, then));
  return (possible / HOUR) * (rateInUse(situation) / total);
}

/** Proofs per hour over the `span` that ended `ago` before the last look. */
export function arrivalRate(history: ArrivalHistory, span: number, ago = 0): number {
  const end = history.seen_at - ago;
  let total = 0;
  for (const { at, count } of history.batches) if (at >= end - span && at < end) total += count;
  return (total * HOUR) / span;
}
