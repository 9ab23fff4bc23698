// When a rental is to be destroyed, and when it counts as gone.
import type { Context } from '../decision';
import type { NewEvent } from '../events';
import { SECOND, formatSpan, type Instant } from '../model/time';
import { instanceRenting, instancesWhere, type Fleet } from '../state/fleet';
import { isLive, isWorking, type Instance } from '../state/instance';
import { destroyed, killEvenIfFrozen } from '../transitions';
import { problem, type AlertCheck } from './alerts';
import { unobservedSince } from './ledger';
import { isQuiet } from './reachability';

/** Whether its rental is to go now. While the fleet is frozen, that takes an operator's order. */
export const isDueForDestruction = ({ frozen }: Fleet, instance: Instance): boolean =>
  !isLive(instance) && (frozen === null || instance.destroy_ordered);

/** A worker that is told so destroys its rental. With no `instance`, its record has ended. */
export const mayBeToldToStop = (fleet: Fleet, instance: Instance | undefined): boolean =>
  instance ? isDueForDestruction(fleet, instance) : fleet.frozen === null;

export function confirmGone(fleet: Fleet, vastId: number, context: Context): NewEvent[] {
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
  const details = { actor: 'provisioner', cause: 'disappeared', reason, fault } as const;
  return [...killEvenIfFrozen(fleet, instance, details, context), ...confirmed];
}

/** vast.ai said that it made the rental, and has not shown it. "Not found" cannot yet mean "gone". */
const mayYetShow = ({ settings }: Fleet, { listed, attempt }: Instance, now: Instant) =>
  !listed && attempt !== null && now - attempt.at < settings.register_timeout_s * SECOND;

/** One on which a worker has booted is hardly new, so it waits no longer than so many listings. */
const LISTINGS_ONCE_BOOTED = 10;

function mayBeTooNew(fleet: Fleet, instance: Instance, { now }: Context): boolean {
  const listings = isWorking(instance) ? LISTINGS_ONCE_BOOTED : Infinity;
  const age = now - (instance.billed_from ?? now);
  return (
    mayYetShow(fleet, instance, now) && age < listings * fleet.settings.monitor_interval_s * SECOND
  );
}

export const stillBilling: AlertCheck = (fleet, { observed, now }) => {
  const patience = 10 * fleet.settings.monitor_interval_s * SECOND;
  const stuck = instancesWhere(
    fleet,
    (one) =>
      isDueForDestruction(fleet, one) &&
      one.rental !== null &&
      now - one.entered_at >= patience &&
      !mayYetShow(fleet, one, now - patience),
  );
  // Nothing could be destroyed during a freeze or an outage.
  if (stuck.length > 0 && now - observed.listening_since < patience) return 'unknown';
  const ids = stuck.map(({ rental }) => String(rental?.vast_id));
  return (
    stuck.length > 0 &&
    problem(
      `Killed over ${formatSpan(patience)} ago and still billing: rental ${ids.join(', ')}. Drover keeps ` +
        "trying to destroy it; you can also do so in vast.ai's console.",
      { subjects: ids },
    )
  );
};
