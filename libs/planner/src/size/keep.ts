import { HOUR, SECOND } from '@drover/fleet';
import { arrivalRate, OBJECTIVES_KEPT, rateInUse, type Backlog } from '../forecast/arrivals';
import type { Outlook } from '../forecast/outlook';
import type { ArrivalHistory } from '../memory';
import { sumOf } from '../numbers';

/** While a queue keeps them busy, workers cost nothing to keep, so a lull counts only this far. */
const KEPT_THROUGH_A_LULL = 2 / 3;
const KEPT_WITH_NOTICE = 0.8;
/** Demand is flat while its busiest recent objective is within this factor of its quietest. */
const FLAT = 1.25;
/** In a fleet this small, a part-used worker that is let go is needed again within hours. */
const SMALL_FLEET = 3;
/** Workers that would be less busy than this cost more in idling than in a boot now and then. */
const WELL_USED = 0.75;
/** Standing capacity over the arrival rate, when a launch would come too late. */
const HEADROOM = 1.25;

/** Until it has watched for one objective, the planner trusts no trend of its own. */
export const knowsTheTrend = (history: ArrivalHistory, { now, patience }: Outlook): boolean =>
  now - history.watching_since >= patience;

function recentRate(history: ArrivalHistory, { settings, patience }: Outlook): number {
  const span = Math.max(settings.scale_down_after_s * SECOND, history.gap, patience / 24);
  return arrivalRate(history, Math.min(span, patience));
}

/**
 * The proofs per hour worth keeping: the arrivals, and enough to clear the queue in half the
 * objective. Shrinking before the queue is empty leaves the rest of the fleet work to stay for,
 * and each one that is still there when more arrives saves a boot.
 */
export function rateToKeep(history: ArrivalHistory, backlog: Backlog, outlook: Outlook): number {
  const { demand, patience } = outlook;
  const clearing = (demand.pending * HOUR) / (patience / 2);
  if (!knowsTheTrend(history, outlook)) {
    return clearing + Math.min(demand.arrivals_per_hr ?? Infinity, rateInUse(outlook));
  }
  // With notice a burst is no surprise, so the queue may take the whole objective.
  if (backlog.upcoming.length > 0) return clearing / 2 + comingRate(history, backlog, outlook);
  const usual = demand.pending > 0 ? KEPT_THROUGH_A_LULL * arrivalRate(history, patience) : 0;
  return clearing + Math.max(recentRate(history, outlook), usual);
}

/** What has been announced, or most of the rate over the objective that ends with it. */
function comingRate(history: ArrivalHistory, { upcoming }: Backlog, outlook: Outlook): number {
  const { now, patience, boot } = outlook;
  const ahead = Math.max(boot, (upcoming.at(-1)?.at ?? now) - now);
  const behind = Math.max(0, patience - ahead);
  const announced = sumOf(upcoming, ({ count }) => count) * HOUR;
  const arrived = behind > 0 ? arrivalRate(history, behind) * behind : 0;
  return Math.max(announced / ahead, (KEPT_WITH_NOTICE * (announced + arrived)) / (ahead + behind));
}

/** Capacity that has to stand ready, because the objective is shorter than a boot. */
export function standingRate(history: ArrivalHistory, outlook: Outlook): number {
  const { reachable, patience, boot } = outlook;
  return reachable
    ? 0
    : HEADROOM * Math.max(arrivalRate(history, patience), arrivalRate(history, boot));
}

/** Flat demand on a small fleet is covered in full, so that renting and releasing stop. */
export function flatRate(history: ArrivalHistory, outlook: Outlook): number {
  const { now, patience, typical_rate } = outlook;
  const watched = Math.min(OBJECTIVES_KEPT, Math.floor((now - history.watching_since) / patience));
  const latest = arrivalRate(history, patience);
  if (watched === 0 || latest > SMALL_FLEET * typical_rate) return 0;
  if (latest < WELL_USED * Math.ceil(latest / typical_rate) * typical_rate) return 0;
  if (recentRate(history, outlook) === 0) return 0;
  const rates = Array.from({ length: watched }, (_, ago) =>
    arrivalRate(history, patience, ago * patience),
  );
  return Math.max(...rates) <= FLAT * Math.min(...rates) ? latest : 0;
}
