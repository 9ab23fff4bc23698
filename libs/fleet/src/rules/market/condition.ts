import type { NewEvent } from '../../events';
import type { Fault } from '../../model/lifecycle';
import type { Rental } from '../../model/rental';
import { SECOND } from '../../model/time';
import { silenceOf, type Sighting } from '../../observed/observed';
import type { Fleet } from '../../state/fleet';
import { isLive, isWorking, type Instance } from '../../state/instance';
import type { Context } from '../decision';
import { killUnlessHeld } from '../transitions';

/** In a booting rental's status_msg, these mean that its container will never start. */
const FATAL_MESSAGES: [string, Fault][] = [
  ['manifest unknown', 'launch'],
  ['unauthorized', 'launch'],
  ['pull access denied', 'launch'],
  ['oci runtime create failed', 'machine'],
  ['no space left on device', 'machine'],
  ['unexpected eof', 'machine'],
  ['failed to pull image', 'machine'],
  ['error response from daemon', 'machine'],
];

/** One word for how a rental is doing, from the marketplace's four. */
export function statusOf(rental: Rental): string {
  const wishes = [rental.cur_state, rental.next_state, rental.intended_status];
  if (rental.actual_status !== 'exited' && wishes.every((wish) => wish === 'stopped')) {
    return 'stopped';
  }
  return rental.actual_status ?? 'created';
}

/** A worker that sends heartbeats is alive, whatever the marketplace shows. */
export function isQuiet({ settings }: Fleet, instance: Instance, { observed }: Context): boolean {
  const usualPause = observed.worker_health.get(instance.uuid)?.gap ?? 0;
  const patience = 2 * Math.max(settings.monitor_interval_s * SECOND, usualPause);
  return instance.state === 'launching' || silenceOf(observed, instance.uuid) >= patience;
}

/** Kills an instance whose container cannot start, or has stopped. */
export function judgeCondition(
  fleet: Fleet,
  instance: Instance,
  sighting: Sighting,
  context: Context,
): NewEvent[] {
  if (!isLive(instance)) return [];
  const failure =
    cannotStart(instance, sighting.rental) ??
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

type Failure = { reason: string; fault: Fault } | null;

function cannotStart({ state }: Instance, { actual_status, status_msg }: Rental): Failure {
  if (state !== 'launching' || actual_status === 'running') return null;
  const fatal = FATAL_MESSAGES.find(([fragment]) => status_msg?.toLowerCase().includes(fragment));
  // The message is the host's text, and a reason reaches the agent. Only our fragment is quoted.
  return fatal ? { reason: `its container cannot start: ${fatal[0]}`, fault: fatal[1] } : null;
}

export function isDown(instance: Instance, rental: Rental): boolean {
  const status = statusOf(rental);
  // `unknown` is one missed beat of the host's. A working instance has its own heartbeats.
  return (
    ['exited', 'stopped', 'offline'].includes(status) ||
    (status === 'unknown' && !isWorking(instance))
  );
}

/** Once could be a restart, or a slip of the marketplace's. */
const hasStopped = (instance: Instance, { rental, times }: Sighting): Failure =>
  isDown(instance, rental) && times >= 2
    ? { reason: `vast.ai shows it as ${statusOf(rental)}`, fault: 'machine' }
    : null;
