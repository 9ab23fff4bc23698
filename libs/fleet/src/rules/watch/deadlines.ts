import type { NewEvent } from '../../events';
import type { Fault, KillCause, State } from '../../model/lifecycle';
import type { Settings } from '../../settings';
import { MINUTE, SECOND, spoken, type Instant } from '../../model/time';
import type { WorkerHealth } from '../../observed/worker-health';
import { instancesWhere, type Fleet } from '../../state/fleet';
import { isLive, isWorking, type Instance } from '../../state/instance';
import type { Context } from '../decision';
import { kill, suspendedWhileHeld } from '../transitions';

export interface Deadline {
  at: Instant;
  setting: keyof Settings;
  cause: KillCause;
  reason: string;
  fault: Fault | null;
}

interface Contact {
  health: WorkerHealth | undefined;
  listening_since: Instant;
}

/** After an outage of Drover's, a worker gets this long to repeat the report that was missed. */
const TIME_TO_RETRY = 10 * MINUTE;
/** A launch that could not be sent for this long rests on an old price and an old need. */
const LONGEST_WAIT_TO_CREATE = 15 * MINUTE;

const LIMITS = {
  launching: ['register_timeout_s', 'did not register'],
  registered: ['params_timeout_s', 'did not fetch its parameters'],
  params_done: ['bench_timeout_s', 'did not finish its benchmark'],
  bench_done: ['bench_timeout_s', 'did not start its prover'],
  draining: ['drain_timeout_s', 'did not finish its work'],
} as const satisfies Record<Exclude<State, 'running' | 'killed'>, [keyof Settings, string]>;

/** When an instance will be killed unless it does something, or null if it never will. */
export function deadlineOf(
  instance: Instance,
  settings: Settings,
  contact: Contact,
): Deadline | null {
  const state = stateDeadline(instance, settings, contact);
  const heartbeat = heartbeatDeadline(instance, settings, contact);
  return state && heartbeat && heartbeat.at < state.at ? heartbeat : (state ?? heartbeat);
}

export function createDeadline({ entered_at }: Instance, settings: Settings): Deadline {
  const setting = 'register_timeout_s';
  const wait = Math.min(settings[setting] * SECOND, LONGEST_WAIT_TO_CREATE);
  const reason = `it could not be rented within ${spoken(wait)}`;
  return { at: entered_at + wait, setting, cause: 'launch_failed', reason, fault: 'drover' };
}

function stateDeadline(instance: Instance, settings: Settings, contact: Contact): Deadline | null {
  const { state, entered_at, held_until, launch, attempt, rental } = instance;
  if (state === 'running' || state === 'killed') return null;
  const [setting, failure] = LIMITS[state];
  const timeout = settings[setting] * SECOND;

  if (launch && !attempt && !rental) return createDeadline(instance, settings);
  const from = Math.max(entered_at, attempt?.at ?? 0, held_until ?? 0);
  const at = Math.max(from + timeout, contact.listening_since + Math.min(timeout, TIME_TO_RETRY));
  const reason = `it ${failure} within ${spoken(timeout)}`;
  if (state === 'draining') return { at, setting, cause: 'scaled_down', reason, fault: null };
  return {
    at,
    setting,
    cause: 'timeout',
    reason,
    fault: launch && !rental ? 'network' : 'machine',
  };
}

function heartbeatDeadline(
  instance: Instance,
  settings: Settings,
  { health, listening_since }: Contact,
): Deadline | null {
  const { reporting, running_at, held_until } = instance;
  if (!reporting || !isWorking(instance)) return null;
  const timeout = settings.heartbeat_timeout_s * SECOND;
  const lastSign = health?.prover_up_at ?? (instance.auth === 'none' ? health?.first_heard_at : 0);
  const from = Math.max(running_at ?? 0, lastSign ?? 0, held_until ?? 0, listening_since);
  const trouble = health && !health.prover_up ? 'its prover was down' : 'it sent no heartbeat';
  return {
    at: from + timeout,
    setting: 'heartbeat_timeout_s',
    cause: 'unhealthy',
    reason: `${trouble} for ${spoken(timeout)}`,
    fault: 'machine',
  };
}

export function enforceDeadlines(fleet: Fleet, context: Context): NewEvent[] {
  const { worker_health, listening_since, listened_until } = context.observed;
  return instancesWhere(fleet, isLive).flatMap((instance) => {
    const contact = { health: worker_health.get(instance.uuid), listening_since };
    const missed = (one: Instance) => {
      const deadline = deadlineOf(one, fleet.settings, contact);
      // Judged by the last moment at which a gateway was known to listen, and not by the clock.
      return deadline && listened_until >= deadline.at ? deadline : null;
    };
    const deadline = missed(instance);
    if (!deadline) {
      const putOff = instance.held_until !== null && missed({ ...instance, held_until: null });
      return putOff ? suspendedWhileHeld(fleet, instance, putOff) : [];
    }
    const { cause, reason, fault } = deadline;
    return kill(fleet, instance, { actor: 'controller', cause, reason, fault }, context);
  });
}
