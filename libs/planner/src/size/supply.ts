// How many proofs a fleet can be expected to start by a given time.
import { HOUR, type Instant } from '@drover/fleet';
import {
  chanceToLast,
  fading,
  heldShare,
  spread,
  SURE,
  timeHeld,
  usefulShare,
  type Odds,
} from '../forecast/odds';
import type { Outlook } from '../forecast/outlook';
import { sumOf } from '../numbers';
import type { PlannerInstance } from '../observe/observation';

/**
 * Bids are counted on for this many standard deviations less than they should do. That leaves
 * about one proof in a hundred late, and more would be paid for in boots.
 */
export const CAUTION = 0.25;
/** The deviation of a few bids can be more than all that they do. */
const MOST_CAUTION = 0.5;

/** A worker's rate from the time when it is ready, and the chance that it has its GPUs then. */
interface Start {
  ready: Instant;
  rate: number;
  chance: number;
}

function startOf({ state, since, rate, bid }: PlannerInstance, outlook: Outlook): Start {
  const { now, boot, boot_success, odds } = outlook;
  if (state === 'running' || state === 'draining') return { ready: now, rate, chance: 1 };
  // A boot that is overdue is expected to take as much longer again.
  const booted = bid?.booted ? now : Math.max(since + boot, 2 * now - since - boot);
  const ready = Math.max(booted, (bid?.resumed_at ?? -Infinity) + odds.restart);
  const chance = state === 'outbid' ? 0 : chanceToLast(bid ? odds : SURE, ready - now);
  return { ready, rate: bid?.booted ? rate : rate * boot_success, chance };
}

/** What a worker should do on average over the next objective, once it is ready. */
export function lastingRate(worker: PlannerInstance, outlook: Outlook): number {
  if (!worker.bid) return worker.rate;
  const { odds, patience } = outlook;
  const { chance } = startOf(worker, outlook);
  return (worker.rate * usefulShare(odds) * timeHeld(odds, chance, patience)) / patience;
}

/** The share of their expected work that so many bids are counted on for. */
export function reliedOn(bids: number, { odds, patience }: Outlook): number {
  const margin = (CAUTION * spread(odds, patience)) / Math.sqrt(bids);
  return 1 - Math.min(MOST_CAUTION, margin / (heldShare(odds) * patience));
}

/** From `since` on: the proofs so far, the long run's rate, and the rate above that, which fades. */
interface Stretch {
  since: Instant;
  proofs: number;
  steady: number;
  extra: number;
}

function curve(starts: Start[], odds: Odds, now: Instant): (by: Instant) => number {
  const [share, useful, settling] = [heldShare(odds), usefulShare(odds), fading(odds, Infinity)];
  const proofsBy = ({ since, proofs, steady, extra }: Stretch, by: Instant) =>
    proofs + (steady * (by - since) + (extra && extra * fading(odds, by - since))) / HOUR;

  let last: Stretch = { since: now, proofs: 0, steady: 0, extra: 0 };
  const stretches = [last];
  for (const { ready, rate, chance } of starts.sort((a, b) => a.ready - b.ready)) {
    if (ready > last.since) {
      const extra = last.extra * Math.exp((last.since - ready) / settling);
      last = { since: ready, proofs: proofsBy(last, ready), steady: last.steady, extra };
      stretches.push(last);
    }
    last.steady += rate * useful * share;
    last.extra += rate * useful * (chance - share);
  }

  // Times are asked for nearly in order, so the search goes on from the last one.
  let at = 0;
  return (by) => {
    while ((stretches[at + 1]?.since ?? Infinity) <= by) at++;
    while (at > 0 && (stretches[at]?.since ?? now) > by) at--;
    return by > now ? proofsBy(stretches[at] ?? last, by) : 0;
  };
}

/** The proofs started by then, if the bids do `caution` standard deviations less than expected. */
type Supply = (by: Instant, caution?: number) => number;

/** Outbid workers count too, but no work is left to them alone. */
export function supplyOf(workers: readonly PlannerInstance[], outlook: Outlook): Supply {
  const { now, odds, patience } = outlook;
  const starts = (some: PlannerInstance[]) => some.map((worker) => startOf(worker, outlook));
  const sure = curve(starts(workers.filter(({ bid }) => !bid)), SURE, now);
  const bids = workers.filter(({ bid }) => bid);
  if (bids.length === 0 || workers.every(({ state }) => state === 'outbid')) return sure;

  const unsure = curve(starts(bids), odds, now);
  // Bids are taken to be lost independently.
  const rate = Math.sqrt(sumOf(bids, (bid) => bid.rate ** 2));
  return (by, caution = 0) => {
    const proofs = unsure(by);
    const deviation = proofs > 0 && caution !== 0 ? spread(odds, Math.min(by - now, patience)) : 0;
    return sure(by) + proofs - Math.min((caution * rate * deviation) / HOUR, MOST_CAUTION * proofs);
  };
}
