import { z } from 'zod';
import { newEvent, type NewEvent } from '../../events';
import { Rental } from '../../model/rental';
import { SECOND, type Instant } from '../../model/time';
import { instanceRenting, instancesWhere, type Fleet } from '../../state/fleet';
import { isLive, isWorking, openClaim, type Instance } from '../../state/instance';
import { adoptToDestroy } from '../adopt';
import { answer, after, inTurn, rule, type Context } from '../decision';
import * as field from '../fields';
import { about, destroyed, killEvenIfFrozen, sinceItsStart } from '../transitions';
import { isQuiet, judgeCondition } from './condition';
import { nextSighting } from './listing';
import { account, holdToAgreedPrice, isStray, surprise } from './ownership';

const LISTINGS_TO_SHOW = 4;
/** One on which a worker has booted is hardly new, so it waits no longer than so many listings. */
const LISTINGS_ONCE_BOOTED = 10;
/** Longer than it takes to be sure that a rental has gone. */
const LISTINGS_UNOBSERVED = 12;

/** `rental` is null only when vast.ai clearly said that the id is gone. An error is not reported. */
export const reportLookUp = rule(
  z.object({ vast_id: field.id, rental: Rental.nullable() }),
  (fleet, { vast_id, rental }, context) => {
    const events = inTurn(fleet, context.now, [
      (current) => (rental ? holdToAgreedPrice(current, rental, context) : []),
      (current) => (rental ? account(current, rental, context) : gone(current, vast_id, context)),
      (current) => (rental ? present(current, rental, context) : []),
      (current) => dropClaims(current, vast_id, rental !== null, context),
    ]);
    const billing = instanceRenting(after(fleet, events, context.now), vast_id) !== undefined;
    return answer({ billing }, ...events);
  },
);

function present(fleet: Fleet, rental: Rental, context: Context): NewEvent[] {
  const instance = instanceRenting(fleet, rental.vast_id);
  if (instance) {
    const sighting = nextSighting(context.observed, rental, context.now);
    return judgeCondition(fleet, instance, sighting, context);
  }
  if (fleet.frozen || !isStray(fleet, rental)) return [];
  const reason = 'it turned up late, or twice, for a launch that no longer awaited it';
  const verdict = { actor: 'provisioner', cause: 'launch_failed', reason } as const;
  const began = sinceItsStart(rental, context.now);
  return [
    ...adoptToDestroy(fleet, rental, { ...verdict, ...began }, context).events,
    ...surprise(fleet, rental, `is being destroyed: ${reason}`, context.now),
  ];
}

function gone(fleet: Fleet, vastId: number, context: Context): NewEvent[] {
  const instance = instanceRenting(fleet, vastId);
  if (!instance) return [];
  const lastSeen = unobservedSince(fleet, instance, context);
  const confirmed = mayYetShow(fleet, instance, context.now)
    ? []
    : [destroyed(instance, 'vast.ai no longer has it', { ...context, lastSeen })];
  if (!isLive(instance)) return confirmed;
  if (mayBeTooNew(fleet, instance, context) || !isQuiet(fleet, instance, context)) return [];
  const reason = `rental ${vastId} is gone from vast.ai`;
  // The owner may have destroyed it in vast.ai's console, so the machine is blamed only in a boot.
  const wasBooting = instance.launch && instance.running_at === null && lastSeen === undefined;
  const fault = wasBooting ? 'machine' : null;
  const verdict = { actor: 'provisioner', cause: 'disappeared', reason, fault } as const;
  return [...killEvenIfFrozen(fleet, instance, verdict, context), ...confirmed];
}

/** vast.ai said that it made the rental, and has not shown it. "Not found" cannot yet mean "gone". */
export const mayYetShow = ({ settings }: Fleet, { listed, attempt }: Instance, now: Instant) =>
  !listed && attempt !== null && now - attempt.at < settings.register_timeout_s * SECOND;

/** When the rental was last known to exist, if that is too long ago to stand for its end. */
function unobservedSince({ settings }: Fleet, instance: Instance, { observed, now }: Context) {
  const { uuid, rental, billed_from, registered_at, running_at, usage_at } = instance;
  const id = rental?.vast_id ?? 0;
  const signs = [
    ...[billed_from, registered_at, instance.bench_done_at, running_at, usage_at],
    ...[
      observed.worker_health.get(uuid)?.heard_at,
      observed.sightings.get(id)?.at,
      observed.delisted.get(id),
    ],
  ];
  const last = Math.max(...signs.map((at) => at ?? 0));
  const usualDelay = LISTINGS_UNOBSERVED * settings.monitor_interval_s * SECOND;
  return now - last > usualDelay ? last : undefined;
}

function mayBeTooNew(fleet: Fleet, instance: Instance, { now }: Context): boolean {
  const listings = isWorking(instance) ? LISTINGS_ONCE_BOOTED : Infinity;
  const age = now - (instance.billed_from ?? now);
  return (
    mayYetShow(fleet, instance, now) && age < listings * fleet.settings.monitor_interval_s * SECOND
  );
}

/** Ends killed workers whose label names a rental that is not ours to destroy, or not there. */
function dropClaims(fleet: Fleet, vastId: number, exists: boolean, { now }: Context): NewEvent[] {
  const patience = exists ? 0 : LISTINGS_TO_SHOW * fleet.settings.monitor_interval_s * SECOND;
  return instancesWhere(
    fleet,
    (one) => !isLive(one) && openClaim(one) === vastId && now - one.entered_at >= patience,
  ).map(unlinked);
}

/** With no marketplace to ask, no claim will ever be confirmed. */
export function dropAllClaims(fleet: Fleet, { observed }: Context): NewEvent[] {
  if (observed.market.status !== 'unconfigured') return [];
  return instancesWhere(fleet, (one) => !isLive(one) && openClaim(one) !== null).map(unlinked);
}

const unlinked = (instance: Instance): NewEvent =>
  newEvent('drover.instance.unlinked', instance.uuid, about(instance, 'provisioner'));
