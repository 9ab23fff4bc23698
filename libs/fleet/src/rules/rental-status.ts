import { showsStopped, showsUnknown, startFailure, statusOf } from '@drover/marketplace/language';
import type { Context } from '../decision';
import type { NewEvent } from '../events';
import type { Rental } from '../model/rental';
import { SECOND } from '../model/time';
import type { Sighting } from '../observed';
import type { Fleet } from '../state/fleet';
import { isLive, isWorking, type Instance } from '../state/instance';
import { killUnlessHeld } from './holds';
import { isQuiet } from './reachability';

/** Kills an instance whose container cannot start, or has stopped. */
export function checkRentalStatus(
  fleet: Fleet,
  instance: Instance,
  sighting: Sighting,
  context: Context,
): NewEvent[] {
  if (!isLive(instance)) return [];
  const failure =
    (instance.state === 'launching' ? startFailure(sighting.rental) : null) ??
    (isQuiet(fleet, instance, context) ? hasStopped(instance, sighting) : null);
  if (failure === null) return [];

  const contractEnded = (sighting.rental.end_date ?? Infinity) * SECOND <= context.now;
  const cause = instance.state === 'launching' ? 'launch_failed' : 'unhealthy';
  const fault = contractEnded ? null : failure.fault;
  return killUnlessHeld(
    fleet,
    instance,
    { actor: 'provisioner', cause, reason: failure.reason, fault },
    context,
  );
}

/** A working instance has its own heartbeats, so `unknown` says nothing of it. */
export const isDown = (instance: Instance, rental: Rental): boolean =>
  showsStopped(rental) || (showsUnknown(rental) && !isWorking(instance));

/** Once could be a restart, or a slip of the marketplace's. */
const hasStopped = (instance: Instance, { rental, times }: Sighting) =>
  isDown(instance, rental) && times >= 2
    ? { reason: `vast.ai shows it as ${statusOf(rental)}`, fault: 'machine' as const }
    : null;
