import { HOUR, SECOND, type Instant } from '@drover/fleet';
import type { ArrivalHistory, Batch } from '../memory';
import { EPSILON } from '../numbers';
import { capacity, isIdle } from '../observe/observation';
import type { Outlook } from './outlook';

/** History is kept for this many objectives, in this many slots each. That bounds the memory. */
export const OBJECTIVES_KEPT = 3;
const SLOTS_PER_OBJECTIVE = 120;

export const slotOf = ({ patience }: Outlook): number => patience / SLOTS_PER_OBJECTIVE;

export function observeArrivals(past: ArrivalHistory | null, outlook: Outlook): ArrivalHistory {
  const { now, demand, patience } = outlook;
  if (!past || now < past.seen_at || now - past.seen_at > patience) return firstSight(outlook);

  const firstKept = past.batches.findIndex(({ at }) => at >= now - OBJECTIVES_KEPT * patience);
  const batches = firstKept < 0 ? [] : past.batches.slice(firstKept);
  let arrived = demand.pending - past.pending + servedSince(past.seen_at, outlook);
  // Proofs leave the queue in lumps, so one look can overcount and the next must take it back.
  let at = (past.seen_at + now) / 2;
  const slotStart = at - slotOf(outlook);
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

function firstSight({ now, demand, patience }: Outlook): ArrivalHistory {
  const age = Math.min((demand.oldest_wait_s ?? 0) * SECOND, OBJECTIVES_KEPT * patience);
  const slots = Math.max(1, Math.floor((age / patience) * SLOTS_PER_OBJECTIVE));
  const batches = Array.from({ length: demand.pending > 0 ? slots : 0 }, (_, slot) => ({
    at: now - age * (1 - slot / slots),
    count: demand.pending / slots,
  }));
  return { watching_since: now, seen_at: now, gap: 0, pending: demand.pending, batches };
}

/** Proofs per hour being served. With an empty queue, only what the queue shows running counts. */
export function rateInUse({ demand, running }: Outlook): number {
  let [busy, rate] = [0, 0];
  for (const worker of running) {
    if (isIdle(worker)) continue;
    busy++;
    rate += worker.rate;
  }
  return busy === 0 || demand.pending > 0 ? rate : rate * Math.min(1, demand.running / busy);
}

function servedSince(then: Instant, outlook: Outlook): number {
  const { now, running } = outlook;
  const total = capacity(running);
  if (total === 0) return 0;
  let possible = 0;
  for (const { rate, since } of running)
    possible += rate * Math.max(0, now - Math.max(since, then));
  return (possible / HOUR) * (rateInUse(outlook) / total);
}

/** Proofs per hour over the `span` that ended `ago` before the last look. */
export function arrivalRate(history: ArrivalHistory, span: number, ago = 0): number {
  const end = history.seen_at - ago;
  let total = 0;
  for (const { at, count } of history.batches) if (at >= end - span && at < end) total += count;
  return (total * HOUR) / span;
}

/** One stuck task can be far older than the rest, so the oldest wait corrects ages only so far. */
const MOST_AGEING = 1.5;
/** A boot, and this share more for the next look, is the least notice that is of use. */
const LEAD_MARGIN = 0.1;

/** What has to be served, each list oldest first. */
export interface Backlog {
  queued: Batch[];
  upcoming: Batch[];
}

export function backlogOf(history: ArrivalHistory, outlook: Outlook): Backlog {
  const { now, demand, boot, boot_worth } = outlook;
  // For what comes later than this, a new boot costs less than keeping a worker.
  const horizon = Math.max(boot * (1 + LEAD_MARGIN), boot_worth);
  const upcoming = demand.upcoming
    .filter(({ in_s, count }) => count > 0 && in_s * SECOND <= horizon)
    .map(({ in_s, count }) => ({ at: now + in_s * SECOND, count }))
    .sort((a, b) => a.at - b.at);
  return { queued: stillQueued(history, outlook), upcoming };
}

/** The queue is first in, first out, so it holds the latest arrivals. */
function stillQueued({ batches, gap }: ArrivalHistory, { now, demand }: Outlook): Batch[] {
  const queued: Batch[] = [];
  let left = demand.pending;
  for (let index = batches.length - 1; left > EPSILON; index--) {
    const batch = batches[index] ?? { at: queued.at(-1)?.at ?? now, count: left };
    queued.push(batch.count <= left ? batch : { at: batch.at, count: left });
    left -= batch.count;
  }
  queued.reverse();

  const oldest = now - (queued[0]?.at ?? now);
  if (demand.oldest_wait_s === null || oldest === 0) return queued;
  const reported = demand.oldest_wait_s * SECOND;
  if (Math.abs(reported - oldest) <= gap) return queued;
  const ageing = Math.min(MOST_AGEING, reported / oldest);
  return queued.map(({ at, count }) => ({ at: now - (now - at) * ageing, count }));
}
