import { HOUR, type Instant } from '@drover/fleet';
import { slotOf, type Backlog } from '../forecast/arrivals';
import type { Outlook } from '../forecast/outlook';
import { EPSILON } from '../numbers';
import type { PlannerInstance } from '../observe/observation';
import { CAUTION, supplyOf } from './supply';

/**
 * A launch has from the end of its boot until a proof's deadline to help. With less than this
 * share of that time left, a whole boot would rescue few proofs, and they are let run late.
 */
const LEAST_USEFUL_WINDOW = 0.25;
/** With less than this share, work is near its deadline, and what is launched for it is on demand. */
const LEAST_WINDOW_FOR_BIDS = 0.75;

/**
 * Several boots would be needed to make up for one lost bid in so little time. So that is left to
 * the objective's 5%, and only what the bids could not do with the best of luck is launched for.
 */
const BEYOND_LUCK = -3;

interface Shortfall {
  /** The proofs per hour that are missing. */
  rate: number;
  /** Some of it is for work near its deadline. */
  urgent: boolean;
}

/** A queued batch bears the time of its first proof, and the rest came up to a slot later. */
const deadlineOf = (at: Instant, outlook: Outlook): Instant =>
  at + outlook.patience + (at < outlook.now ? slotOf(outlook) / 2 : 0);

/** What to launch now, so that every proof that can still be on time is. */
export function shortfall({ queued, upcoming }: Backlog, outlook: Outlook): Shortfall {
  const { now, boot, patience, running, booting, outbid, boot_success } = outlook;
  const supply = supplyOf(running.concat(booting, outbid), outlook);
  const joins = now + boot;
  let [work, idle, usable, rate, urgent] = [0, 0, Infinity, 0, false];

  // The empty batch stands for the next arrival, which waits behind even the proofs that are late.
  for (const { at, count } of queued.concat({ at: now, count: 0 }, upcoming)) {
    if (at > now) {
      const waiting = work + idle - supply(at);
      // Time that the fleet idles before a batch arrives does nothing for that batch.
      if (at <= joins + slotOf(outlook)) idle += Math.max(0, -waiting);
      // What would idle until this batch arrives is better launched later.
      else usable = Math.min(usable, waiting / (at - joins));
      if (usable <= 0) break;
    }
    work += count;
    const window = at + patience - joins;
    if (window <= LEAST_USEFUL_WINDOW * (patience - boot)) continue;
    const isNear = window <= LEAST_WINDOW_FOR_BIDS * (patience - boot);
    const missing = work + idle - supply(deadlineOf(at, outlook), isNear ? BEYOND_LUCK : CAUTION);
    if (missing <= EPSILON) continue;
    rate = Math.max(rate, HOUR * Math.min(usable, missing / window));
    urgent ||= isNear;
  }
  return { rate: rate / boot_success, urgent };
}

/** Whether these workers alone start every proof on time that is not late already. */
export function meetsDeadlines(
  { queued, upcoming }: Backlog,
  fleet: readonly PlannerInstance[],
  outlook: Outlook,
): boolean {
  const { now, patience } = outlook;
  const supply = supplyOf(fleet, outlook);
  let work = 0;
  return queued.concat({ at: now, count: 0 }, upcoming).every(({ at, count }) => {
    work = Math.max(work, at > now ? supply(at) : 0) + count;
    return at + patience <= now || work <= supply(deadlineOf(at, outlook), CAUTION) + EPSILON;
  });
}

/** The last safe moment to launch, if one worker is to do it all, and on a bid if it can be. */
export function latestLaunch({ queued, upcoming }: Backlog, outlook: Outlook): Instant {
  const { patience, boot, typical_rate, settings } = outlook;
  let work = 0;
  let latestStart = Infinity;
  for (const { at, count } of [...queued, ...upcoming]) {
    work += count;
    latestStart = Math.min(latestStart, at + patience - (work * HOUR) / typical_rate);
  }
  // One that is outbid is worth waiting for.
  const window =
    settings.bids === 'auto' && outlook.outbid.length === 0
      ? LEAST_WINDOW_FOR_BIDS
      : LEAST_USEFUL_WINDOW;
  return latestStart - boot - window * (patience - boot);
}
