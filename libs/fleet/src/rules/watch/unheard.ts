import { newEvent, type NewEvent } from '../../events';
import type { Instant } from '../../model/time';
import { silenceOf } from '../../observed/observed';
import { awaitsConfirmation, instancesWhere, UNHEARD, type Fleet } from '../../state/fleet';
import {
  isHeld,
  isLive,
  isOurLaunch,
  isWorking,
  openClaim,
  tokenHashOf,
  type Instance,
} from '../../state/instance';
import type { Context } from '../decision';
import { isDown } from '../market/condition';
import { deadlineOf } from './deadlines';
import { halfTimeout, isSilent, leadsElsewhere } from './listening';

/** Freezes the fleet before a worker is killed for a silence that may be Drover's own fault. */
export function freezeIfUnheard(fleet: Fleet, context: Context): NewEvent[] {
  // Another Drover takes seconds to be sure of, and then replaces a vaguer reason.
  const knowsBetter = !awaitsConfirmation(fleet) && leadsElsewhere(context.observed) === true;
  if (fleet.frozen !== null && !knowsBetter) return [];
  const reason = whyUnheard(fleet, context, { untilDisproved: false });
  if (!reason || reason === fleet.frozen) return [];
  return [newEvent('drover.fleet.frozen', 'fleet', { actor: 'controller', key: UNHEARD, reason })];
}

export function thawIfHeard(fleet: Fleet, context: Context): NewEvent[] {
  if (fleet.frozen === null || awaitsConfirmation(fleet)) return [];
  if (whyUnheard(fleet, context, { untilDisproved: true })) return [];
  return [newEvent('drover.fleet.thawed', 'fleet', { actor: 'controller' })];
}

/**
 * Why workers may be unable to reach this Drover, or null. With `untilDisproved`, a restart is no
 * excuse for them: one that has not been heard since is still overdue.
 */
export function whyUnheard(
  fleet: Fleet,
  given: Context,
  { untilDisproved = false },
): string | null {
  const observed = untilDisproved ? { ...given.observed, listening_since: 0 } : given.observed;
  const context = { ...given, observed };
  if (leadsElsewhere(observed) === true) return ELSEWHERE;
  const rentals = instancesWhere(fleet, (one) => isLive(one) && mayBeRented(one, context));
  const overdue = rentals.filter((one) => isOverdue(fleet, one, context));
  const hasNoNews = observed.gateways.length === 0 || observed.market.status === 'unknown';
  if (untilDisproved && (leadsElsewhere(observed) || (hasNoNews && overdue.length > 0))) {
    return fleet.frozen;
  }
  if (overdue.length === 0) return null;
  const cause =
    overdue.map((one) => lockOut(one, context)).find(Boolean) ??
    urlProblem(fleet, rentals, overdue, context) ??
    commonSilence(fleet, rentals, context);
  return cause ? `${named(overdue)} cannot be heard, and ${cause}` : null;
}

export const ELSEWHERE = 'DROVER_PUBLIC_URL leads to another Drover';

/** Anyone with the join token can make up workers, so a claim counts only while nobody can check it. */
const mayBeRented = (instance: Instance, { observed: { market } }: Context): boolean =>
  instance.rental !== null ||
  instance.origin === 'imported' ||
  (instance.attempt !== null && market.status !== 'readable') ||
  (openClaim(instance) !== null &&
    market.status === 'unreadable' &&
    instance.created_at >= market.since);

const listingOf = ({ rental }: Instance, { observed }: Context) =>
  observed.sightings.get(rental?.vast_id ?? 0)?.rental;

const heardAt = ({ uuid }: Instance, { observed }: Context): Instant =>
  observed.worker_health.get(uuid)?.heard_at ?? -Infinity;

const isHeard = (fleet: Fleet, instance: Instance, context: Context): boolean =>
  context.now - heardAt(instance, context) < halfTimeout(fleet);

/** By an operator's hold, or by what the marketplace shows. */
function isExplained(instance: Instance, context: Context): boolean {
  const listed = listingOf(instance, context);
  if (isHeld(instance, context.now)) return true;
  if (!listed) return false;
  return instance.state === 'launching'
    ? listed.actual_status !== 'running'
    : isDown(instance, listed);
}

function isOverdue(fleet: Fleet, instance: Instance, context: Context): boolean {
  const { listening_since, listened_until } = context.observed;
  if (isExplained(instance, context)) return false;
  if (isWorking(instance)) return instance.reporting && isSilent(fleet, instance, context);
  const deadline = deadlineOf(instance, fleet.settings, { health: undefined, listening_since });
  return listened_until >= (deadline?.at ?? Infinity) && !isHeard(fleet, instance, context);
}

function lockOut(instance: Instance, context: Context): string | null {
  const { admission, url_check } = context.observed;
  const { auth, join_key } = instance;
  if (auth === 'none' || auth === 'join') {
    if (!admission || heardAt(instance, context) > admission.since) return null;
    if (auth === 'none')
      return admission.tokenless ? null : 'workers with no token may not register';
    const isSame = admission.join_key && admission.join_key === (join_key ?? admission.join_key);
    return isSame ? null : 'DROVER_JOIN_TOKEN is missing or has changed';
  }
  if (!tokenHashOf(instance)) return 'neither the log nor vast.ai shows which token they have';
  const url = listingOf(instance, context)?.worker_url;
  return url && url_check && url !== url_check.url
    ? `they report to ${url}, which is not DROVER_PUBLIC_URL`
    : null;
}

function urlProblem(fleet: Fleet, rentals: Instance[], overdue: Instance[], context: Context) {
  const check = context.observed.url_check;
  // Some networks cannot call their own public address. A worker that gets through it knows better.
  const comesThatWay = (one: Instance) =>
    one.auth !== 'none' &&
    [null, check?.url].includes((check && listingOf(one, context)?.worker_url) ?? null);
  if (rentals.some((one) => isHeard(fleet, one, context) && comesThatWay(one))) return null;
  if (check && context.now - check.at < halfTimeout(fleet)) {
    return check.failure === undefined ? null : `DROVER_PUBLIC_URL ${check.failure}`;
  }
  return overdue.some(isOurLaunch)
    ? 'DROVER_PUBLIC_URL is not set, or no provisioner checks it'
    : null;
}

/** Strangers' machines do not die together. If most fall silent, the fault is likely ours. */
function commonSilence(fleet: Fleet, rentals: Instance[], context: Context): string | null {
  const { observed } = context;
  const beating = rentals.filter(
    (one) => one.rental && (isWorking(one) ? one.reporting : observed.worker_health.has(one.uuid)),
  );
  const silent = beating.filter((one) => {
    if (isWorking(one)) return isOverdue(fleet, one, context);
    return !isExplained(one, context) && silenceOf(observed, one.uuid) >= halfTimeout(fleet);
  });
  const distinct = (key: 'machine_id' | 'host_id', some: Instance[]) =>
    new Set(some.map(({ rental, uuid }) => rental?.[key] ?? uuid)).size;
  const [count, all] = [distinct('machine_id', silent), distinct('machine_id', beating)];
  const isMost = count >= 3 ? count > all / 2 : count === all && distinct('host_id', silent) === 2;
  return isMost ? `${count} of ${all} machines fell silent together` : null;
}

const MOST_NAMED = 5;

function named(instances: Instance[]): string {
  const ids = instances.slice(0, MOST_NAMED).map(({ rental, uuid }) => rental?.vast_id ?? uuid);
  const more = instances.length > MOST_NAMED ? ` and ${instances.length - MOST_NAMED} more` : '';
  return `${instances.length > 1 ? 'rentals' : 'rental'} ${ids.join(', ')}${more}`;
}
