import type { Situation } from '../situation';
import { EPSILON, SECOND } from '../units';
import type { ArrivalHistory, Batch } from './arrivals';

/** One stuck task can be far older than the rest, so the oldest wait corrects ages only so far. */
const MOST_AGEING = 1.5;
/** Upcoming proofs count from a boot ahead, and this share of a boot more for the next look. */
const LEAD_MARGIN = 0.1;

/** What has to be served, each list oldest first. */
export interface Backlog {
  queued: Batch[];
  upcoming: Batch[];
}

export function backlogOf(history: ArrivalHistory, situation: Situation): Backlog {
  const { now, demand, boot } = situation;
  const upcoming = demand.upcoming
    .filter(({ in_s, count }) => count > 0 && in_s * SECOND <= boot * (1 + LEAD_MARGIN))
    .map(({ in_s, count }) => ({ at: now + in_s * SECOND, count }))
    .sort((a, b) => a.at - b.at);
  return { queued: stillQueued(history, situation), upcoming };
}

/** The queue is first in, first out, so it holds the latest arrivals. */
function stillQueued({ batches, gap }: ArrivalHistory, { now, demand }: Situation): Batch[] {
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
