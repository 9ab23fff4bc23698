// A Drover that may be wrong about the fleet rents and destroys nothing.
import { showsRunning } from '@drover/marketplace/language';
import { z } from 'zod';
import { howToThaw, nothingNew, record, refuse, rule, type Context } from '../decision';
import { newEvent, type NewEvent } from '../events';
import * as field from '../model/fields';
import { usd } from '../model/figures';
import type { Rental } from '../model/rental';
import type { Instant } from '../model/time';
import { sightingOf, silenceOf } from '../observed';
import { awaitsConfirmation, instancesWhere, UNREACHABLE, type Fleet } from '../state/fleet';
import {
  isHeld,
  isLive,
  isOurLaunch,
  isOutbid,
  isWorking,
  openClaim,
  tokenHashOf,
  type Instance,
} from '../state/instance';
import { problem, type AlertCheck } from './alerts';
import { budgetOf } from './budget';
import { settingsChanged } from './configure';
import { deadlineOf, isDown } from './health';
import { ELSEWHERE, halfTimeout, isSilent, leadsElsewhere } from './reachability';

/**
 * For a log that may not match the world. The mode goes first: after a crash in between, the
 * damage is found again, but a freeze that is on record is not repeated.
 */
const freezeForLog = (fleet: Fleet, damage: { key: string; reason: string }): NewEvent[] => [
  ...settingsChanged(fleet, { mode: 'observe' }, 'controller'),
  newEvent('drover.fleet.frozen', 'fleet', { actor: 'controller', ...damage }),
];

/** Either this log has lost the rental's launch, or another Drover is running the same fleet. */
export function freezeForUnknownRental(fleet: Fleet, { vast_id }: Rental): NewEvent[] {
  const reason = `rental ${vast_id} has this fleet's label and is not in its log`;
  return awaitsConfirmation(fleet)
    ? []
    : freezeForLog(fleet, { key: `adopted:${vast_id}`, reason });
}

export const freeze = rule(z.object({ key: field.key, reason: field.reason }), (fleet, damage) =>
  fleet.freezes.includes(damage.key) ? nothingNew() : record(...freezeForLog(fleet, damage)),
);

/** An operator can vouch for the log, but not make workers heard. */
export const confirm = rule(z.object({}), (fleet, _, context) => {
  if (fleet.frozen === null) return nothingNew();
  const problem = whyUnreachable(fleet, context, { untilDisproved: !awaitsConfirmation(fleet) });
  return problem
    ? refuse(
        'frozen',
        `The fleet stays frozen: ${problem}. Mend that, or kill the workers that are dead.`,
      )
    : record(newEvent('drover.fleet.confirmed', 'fleet', { actor: 'operator' }));
});

export const fleetFrozen: AlertCheck = (fleet, { now }) =>
  fleet.frozen !== null &&
  problem(
    `The fleet is frozen: ${fleet.frozen}. Nothing is rented or destroyed, and the wait costs ` +
      `${usd(budgetOf(fleet, now).total_dph)} an hour. ${howToThaw(fleet)}`,
    { subjects: fleet.frozen_by.slice(-1) },
  );

/** Freezes the fleet before a worker is killed for a silence that may be Drover's own fault. */
export function freezeIfUnreachable(fleet: Fleet, context: Context): NewEvent[] {
  // Another Drover takes seconds to be sure of, and then replaces a vaguer reason.
  const knowsBetter = !awaitsConfirmation(fleet) && leadsElsewhere(context.observed) === true;
  if (fleet.frozen !== null && !knowsBetter) return [];
  const reason = whyUnreachable(fleet, context, { untilDisproved: false });
  if (!reason || reason === fleet.frozen) return [];
  return [
    newEvent('drover.fleet.frozen', 'fleet', { actor: 'controller', key: UNREACHABLE, reason }),
  ];
}

export function thawIfReachable(fleet: Fleet, context: Context): NewEvent[] {
  if (fleet.frozen === null || awaitsConfirmation(fleet)) return [];
  if (whyUnreachable(fleet, context, { untilDisproved: true })) return [];
  return [newEvent('drover.fleet.thawed', 'fleet', { actor: 'controller' })];
}

/**
 * Why workers may be unable to reach this Drover, or null. With `untilDisproved`, a restart is no
 * excuse for them: one that has not been heard since is still overdue.
 */
function whyUnreachable(fleet: Fleet, given: Context, { untilDisproved = false }): string | null {
  const observed = untilDisproved ? { ...given.observed, listening_since: 0 } : given.observed;
  const context = { ...given, observed };
  if (leadsElsewhere(observed) === true) return ELSEWHERE;
  const rentals = instancesWhere(
    fleet,
    (one) => isLive(one) && !isOutbid(one) && mayBeRented(one, context),
  );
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

/** Anyone with the join token can make up workers, so a claim counts only while nobody can check it. */
const mayBeRented = (instance: Instance, { observed: { market } }: Context): boolean =>
  instance.rental !== null ||
  instance.origin === 'imported' ||
  instance.auth === 'instance' ||
  (instance.attempt !== null && market.status !== 'readable') ||
  (openClaim(instance) !== null &&
    market.status === 'unreadable' &&
    instance.created_at >= market.since);

const listingOf = (instance: Instance, { observed }: Context) =>
  sightingOf(observed, instance)?.rental;

const heardAt = ({ uuid }: Instance, { observed }: Context): Instant =>
  observed.worker_health.get(uuid)?.heard_at ?? -Infinity;

const isHeard = (fleet: Fleet, instance: Instance, context: Context): boolean =>
  context.now - heardAt(instance, context) < halfTimeout(fleet);

/** By an operator's hold, or by what the marketplace shows. */
function isExplained(instance: Instance, context: Context): boolean {
  const listed = listingOf(instance, context);
  if (isHeld(instance, context.now)) return true;
  if (!listed) return false;
  if (instance.state !== 'launching') return isDown(instance, listed);
  // Its image may have loaded since the last listing.
  return !showsRunning(listed) && context.observed.market.status !== 'unreadable';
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
  const isUnlisted = ['unknown', 'unreadable'].includes(context.observed.market.status);
  return overdue.some((one) => isOurLaunch(one) || (isUnlisted && one.rental))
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
    return !isExplained(one, context) && silenceOf(observed, one) >= halfTimeout(fleet);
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
