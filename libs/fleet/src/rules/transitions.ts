import { newEvent, type About, type NewEvent } from '../events';
import type { Actor, Fault, KillCause } from '../model/lifecycle';
import type { RentalFacts } from '../model/rental';
import { rfc3339, SECOND, type Instant } from '../model/time';
import { spentBetween, unknownBetween } from '../money/bill';
import { evolveInstance } from '../state/evolve-instance';
import type { Fleet } from '../state/fleet';
import { isHeld, isSuspended, type Instance } from '../state/instance';
import { failedAction } from './agent/outcome';
import type { Context } from './decision';
import { ownerOf } from './fault';

export function about(instance: Instance, actor: Actor): About {
  const { label, machine_id, gpu_name, num_gpus, dph } = instance;
  return { actor, label, machine_id, gpu_name, num_gpus, dph };
}

/** A first row may show a stopped rental for less than it can cost, so the higher price holds. */
export const aboutRental = (known: About, rental: RentalFacts): About => ({
  ...known,
  machine_id: rental.machine_id ?? known.machine_id,
  gpu_name: rental.gpu_name ?? known.gpu_name,
  num_gpus: rental.num_gpus ?? known.num_gpus,
  dph: Math.max(known.dph, rental.dph_total ?? 0),
});

export interface Verdict {
  actor: Actor;
  cause: KillCause;
  reason: string;
  fault?: Fault | null;
  rate?: number;
}

/** Nothing while the fleet is frozen: a Drover that may be wrong about itself ends no rental. */
export const kill = (
  fleet: Fleet,
  instance: Instance,
  verdict: Verdict,
  context: Context,
): NewEvent[] => (fleet.frozen === null ? killEvenIfFrozen(fleet, instance, verdict, context) : []);

/** For a worker that has stopped working. A hold puts off its kill, but it is no capacity. */
export const killUnlessHeld: typeof kill = (fleet, instance, verdict, context) =>
  isHeld(instance, context.now)
    ? suspendedWhileHeld(fleet, instance, verdict)
    : kill(fleet, instance, verdict, context);

export function suspendedWhileHeld(
  { frozen }: Fleet,
  instance: Instance,
  { cause, reason }: Pick<Verdict, 'cause' | 'reason'>,
): NewEvent[] {
  if (frozen !== null || isSuspended(instance) || cause === 'scaled_down') return [];
  const data = { ...about(instance, 'controller'), cause, reason, provisional: true };
  return [newEvent('drover.instance.suspended', instance.uuid, data)];
}

/** For an operator's own order, and for a rental that is not there to be ended. */
export function killEvenIfFrozen(
  fleet: Fleet,
  instance: Instance,
  { actor, ...verdict }: Verdict,
  context: Context,
): NewEvent[] {
  const killed = newEvent('drover.instance.killed', instance.uuid, {
    ...about(instance, actor),
    from: instance.state,
    to: 'killed',
    ...verdict,
    fault: ownerOf(fleet, instance, verdict, context),
    usage: context.observed.worker_health.get(instance.uuid)?.usage ?? instance.usage,
  });
  const nothingWasSent = instance.launch && !instance.attempt && !instance.rental;
  return [
    // First, because after a crash in between only a kill that is missing is decided again.
    ...failedAction(fleet, instance, verdict),
    killed,
    ...(nothingWasSent ? [destroyed(instance, 'it was never rented', context)] : []),
  ];
}

export function destroyed(
  instance: Instance,
  reason: string,
  { now, lastSeen }: { now: Instant; lastSeen?: Instant },
): NewEvent {
  const event = { type: 'drover.instance.destroyed', subject: instance.uuid } as const;
  const data = {
    ...about(instance, 'provisioner'),
    reason,
    ...(lastSeen !== undefined && { last_seen: rfc3339(lastSeen) }),
  };
  const ended = evolveInstance(instance, { ...event, data, time: rfc3339(now) }) ?? instance;
  const total_usd = spentBetween(ended, 0, now);
  return { ...event, data: { ...data, total_usd, unknown_usd: unknownBetween(ended, 0, now) } };
}

export const draining = (instance: Instance, actor: Actor, reason: string): NewEvent =>
  newEvent('drover.instance.draining', instance.uuid, {
    ...about(instance, actor),
    from: instance.state,
    to: 'draining',
    reason,
  });

export const takenBack = (instance: Instance, actor: Actor, reason: string): NewEvent =>
  newEvent('drover.instance.running', instance.uuid, {
    ...about(instance, actor),
    from: instance.state,
    to: 'running',
    boot_s: null,
    reason,
  });

/** A rental that the log missed has been billing since the marketplace began it. */
export const sinceItsStart = ({ start_date }: RentalFacts, now: Instant) =>
  start_date && start_date > 0 ? { billed_from: rfc3339(Math.min(start_date * SECOND, now)) } : {};

export const rented = (
  instance: Instance,
  rental: RentalFacts,
  more: { listed?: boolean; billed_from?: string } = {},
): NewEvent =>
  newEvent('drover.instance.rented', instance.uuid, {
    ...aboutRental(about(instance, 'provisioner'), rental),
    rental,
    listed: true,
    ...more,
    bench_rate: instance.gpu_name === null ? instance.bench_rate : null,
  });
