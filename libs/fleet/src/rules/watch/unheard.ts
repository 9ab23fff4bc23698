import { fact, type Fact } from '../../events';
import { awaitsConfirmation, instancesWhere, UNHEARD, type Fleet } from '../../state/fleet';
import {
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
import { halfTimeout, isSilent } from './listening';

/** Freezes the fleet before a worker is killed for a silence that may be Drover's own fault. */
export function freezeIfUnheard(fleet: Fleet, context: Context): Fact[] {
  const reason = fleet.frozen === null && whyUnheard(fleet, context, { untilDisproved: false });
  if (!reason) return [];
  return [fact('drover.fleet.frozen', 'fleet', { actor: 'controller', key: UNHEARD, reason })];
}

export function thawIfHeard(fleet: Fleet, context: Context): Fact[] {
  if (fleet.frozen === null || awaitsConfirmation(fleet)) return [];
  if (whyUnheard(fleet, context, { untilDisproved: true })) return [];
  return [fact('drover.fleet.thawed', 'fleet', { actor: 'controller' })];
}

/**
 * Why workers that are overdue may be unable to reach Drover, or null. With `untilDisproved`, a
 * restart is no excuse for them: one that has not been heard since is still overdue.
 */
export function whyUnheard(
  fleet: Fleet,
  given: Context,
  { untilDisproved = false },
): string | null {
  const senses = untilDisproved ? { ...given.senses, listening_since: 0 } : given.senses;
  const context = { ...given, senses };
  const rentals = instancesWhere(fleet, (one) => isLive(one) && mayBeRented(one, context));
  const overdue = rentals.filter((one) => isOverdue(fleet, one, context));
  if (overdue.length === 0) return null;
  const cause =
    overdue.map((one) => lockOut(one, context)).find(Boolean) ??
    (rentals.some((one) => isHeard(fleet, one, context))
      ? null
      : urlProblem(fleet, overdue, context)) ??
    commonSilence(rentals, overdue);
  return cause ? `${named(overdue)} cannot be heard, and ${cause}` : null;
}

/** Anyone with the join token can make up workers, so a claim counts only while nobody can check it. */
const mayBeRented = (instance: Instance, { senses }: Context): boolean =>
  instance.rental !== null ||
  instance.origin === 'imported' ||
  (openClaim(instance) !== null && senses.market.status === 'unreadable');

const isHeard = (fleet: Fleet, { uuid }: Instance, { senses, now }: Context): boolean =>
  now - (senses.pulses.get(uuid)?.heard_at ?? -Infinity) < halfTimeout(fleet);

function isOverdue(fleet: Fleet, instance: Instance, context: Context): boolean {
  const { sightings, listening_since, listened_until } = context.senses;
  const listed = sightings.get(instance.rental?.vast_id ?? 0)?.rental;
  // The marketplace explains its silence.
  if (listed && isDown(instance, listed)) return false;
  if (isWorking(instance)) return instance.reporting && isSilent(fleet, instance, context);
  const deadline = deadlineOf(instance, fleet.settings, { pulse: undefined, listening_since });
  return listened_until >= (deadline?.at ?? Infinity) && !isHeard(fleet, instance, context);
}

function lockOut(instance: Instance, { senses }: Context): string | null {
  const { admission, url_check, sightings } = senses;
  const { auth, join_key, rental } = instance;
  if (auth === 'none') {
    return admission?.tokenless === false ? 'workers with no token may not register' : null;
  }
  if (auth === 'join') {
    const isSame = admission?.join_key && admission.join_key === (join_key ?? admission.join_key);
    return admission && !isSame ? 'DROVER_JOIN_TOKEN is missing or has changed' : null;
  }
  if (!tokenHashOf(instance)) return 'neither the log nor vast.ai shows which token they have';
  const url = sightings.get(rental?.vast_id ?? 0)?.rental.worker_url;
  return url && url_check && url !== url_check.url
    ? `they report to ${url}, which is not DROVER_PUBLIC_URL`
    : null;
}

/** Some networks cannot call their own public address, so this counts only if nobody is heard. */
function urlProblem(fleet: Fleet, overdue: Instance[], { senses, now }: Context): string | null {
  const check = senses.url_check;
  if (check && now - check.at < halfTimeout(fleet)) {
    return check.problem && `DROVER_PUBLIC_URL ${check.problem}`;
  }
  return overdue.some(isOurLaunch)
    ? 'DROVER_PUBLIC_URL is not set, or no provisioner checks it'
    : null;
}

/** Strangers' machines do not die together. If most fall silent, the fault is likely ours. */
function commonSilence(rentals: Instance[], overdue: Instance[]): string | null {
  const beating = (some: Instance[]) =>
    some.filter((one) => isWorking(one) && one.reporting).length;
  const [silent, all] = [beating(overdue), beating(rentals)];
  const isMost = silent >= 3 ? silent > all / 2 : silent === 2 && all === 2;
  return isMost ? `${silent} of ${all} workers fell silent together` : null;
}

const MOST_NAMED = 5;

function named(instances: Instance[]): string {
  const ids = instances.slice(0, MOST_NAMED).map(({ rental, uuid }) => rental?.vast_id ?? uuid);
  const more = instances.length > MOST_NAMED ? ` and ${instances.length - MOST_NAMED} more` : '';
  return `${instances.length > 1 ? 'rentals' : 'rental'} ${ids.join(', ')}${more}`;
}
