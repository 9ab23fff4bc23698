// Kills a worker that is silent, down, slow to boot or drain, or whose rental has stopped.
import { showsStopped, showsUnknown, startFailure, statusOf } from '@drover/marketplace/language';
import type { z } from 'zod';
import { answer, refuse, rule, type Context, type Decision } from '../decision';
import { newEvent, type NewEvent } from '../events';
import { Vitals, type Directive } from '../model/heartbeat';
import type { Fault, KillCause, State } from '../model/lifecycle';
import type { Rental } from '../model/rental';
import { MINUTE, SECOND, formatSpan, type Instant } from '../model/time';
import { nextHealth, type Observed, type Sighting, type WorkerHealth } from '../observed';
import type { Settings } from '../settings';
import { instancesWhere, type Fleet } from '../state/fleet';
import {
  isBooting,
  isLive,
  isOutbid,
  isWorking,
  openClaim,
  type Instance,
} from '../state/instance';
import { about, kill, type KillDetails } from '../transitions';
import { hasContractEnded } from './contracts';
import { createDeadline } from './create';
import { mayBeToldToStop } from './destroy';
import { drainEnded } from './drain';
import { killUnlessHeld, reinstateIfRecovered, suspendedWhileHeld } from './holds';
import { usageIfDue } from './ledger';
import { believedVitals } from './loans';
import { awaitsListing, backIfHeard, checkBid, mayBeStarting } from './outbid';
import { isQuiet } from './reachability';
import { callerProblem, Step } from './worker-auth';

const HeartbeatCommand = Step.extend({ vitals: Vitals });
type HeartbeatCommand = z.infer<typeof HeartbeatCommand>;

export const heartbeat = rule(HeartbeatCommand, decideHeartbeat, observeHeartbeat);

function observeHeartbeat(observed: Observed, beat: HeartbeatCommand, fleet: Fleet, now: Instant) {
  const instance = fleet.instances.get(beat.uuid);
  if (!instance || callerProblem(fleet, beat)) return observed;
  const vitals = believedVitals(fleet, instance, beat.vitals, { observed, now });
  const received = { instance, vitals, now, heartbeatTimeoutS: fleet.settings.heartbeat_timeout_s };
  const worker_health = observed.worker_health.update(beat.uuid, (last) =>
    nextHealth(last, received),
  );
  return { ...observed, worker_health };
}

const GAVE_UP: KillDetails = {
  actor: 'controller',
  cause: 'unhealthy',
  fault: 'machine',
  reason: 'the worker gave up, because its prover or a step of its boot kept failing',
};

function decideHeartbeat(
  fleet: Fleet,
  beat: HeartbeatCommand,
  context: Context,
): Decision<{ directive: Directive }> {
  const refused = callerProblem(fleet, beat);
  if (refused) return refused;
  const instance = fleet.instances.get(beat.uuid);
  if (!instance || !isLive(instance)) {
    return answer({ directive: mayBeToldToStop(fleet, instance) ? 'stop' : 'drain' });
  }
  // The log may have lost the end of its boot. This makes it report each step again.
  if (
    beat.vitals.prover_up &&
    isBooting(instance) &&
    instance.entered_at <= (fleet.frozen_at ?? 0)
  ) {
    return refuse('not_found', 'The log does not show this worker as running. Call /register.');
  }

  const { observed, now } = context;
  const vitals = believedVitals(fleet, instance, beat.vitals, context);
  const heard = { ...context, observed: observeHeartbeat(observed, beat, fleet, now) };
  const details = vitals.gave_up
    ? GAVE_UP
    : drainEnded(instance, vitals, observed.worker_health.get(beat.uuid));
  const outcome = details
    ? killUnlessHeld(fleet, instance, details, heard)
    : reinstateIfRecovered(instance, vitals);
  const back = backIfHeard(instance, vitals, context);
  if (outcome[0]?.type === 'drover.instance.killed')
    return answer({ directive: 'stop' }, ...back, ...outcome);

  return answer(
    { directive: instance.state === 'draining' ? 'drain' : 'run' },
    ...back,
    ...outcome,
    ...(instance.reporting
      ? usageIfDue(fleet, instance, heard)
      : [newEvent('drover.instance.reporting', instance.uuid, about(instance, 'worker'))]),
  );
}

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
  if (isOutbid(instance)) return outbidDeadline(instance, settings);
  const state = stateDeadline(instance, settings, contact);
  const heartbeat = heartbeatDeadline(instance, settings, contact);
  return state && heartbeat && heartbeat.at < state.at ? heartbeat : (state ?? heartbeat);
}

/** It counts from the first interruption, so that a bid which resumes to no avail ends too. */
function outbidDeadline(instance: Instance, settings: Settings): Deadline {
  const { state, interrupted_at = 0, held_until } = instance;
  const setting = 'outbid_timeout_s';
  const timeout = state === 'draining' ? 0 : settings[setting] * SECOND;
  return {
    at: Math.max(interrupted_at, held_until ?? 0) + timeout,
    setting,
    cause: 'scaled_down',
    reason: `it was outbid ${state === 'draining' ? 'while it drained' : `for ${formatSpan(timeout)}`}`,
    fault: null,
  };
}

function stateDeadline(instance: Instance, settings: Settings, contact: Contact): Deadline | null {
  const { state, entered_at, resumed_at = 0, held_until, launch, attempt, rental } = instance;
  if (state === 'running' || state === 'killed') return null;
  const [setting, failure] = LIMITS[state];
  const timeout = settings[setting] * SECOND;

  if (launch && !attempt && !rental) return createDeadline(instance, settings);
  const from = Math.max(entered_at, resumed_at, attempt?.at ?? 0, held_until ?? 0);
  const at = Math.max(from + timeout, contact.listening_since + Math.min(timeout, TIME_TO_RETRY));
  const reason = `it ${failure} within ${formatSpan(timeout)}`;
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
  const { reporting, running_at, resumed_at = 0, restarting, held_until } = instance;
  if (!reporting || !isWorking(instance)) return null;
  const timeout = settings.heartbeat_timeout_s * SECOND;
  const lastSign = health?.prover_up_at ?? (instance.auth === 'none' ? health?.first_heard_at : 0);
  // While it is heard, a prover has as long to start again as it had to start at first.
  const startsBy = restarting ? resumed_at + settings.bench_timeout_s * SECOND - timeout : 0;
  const from = Math.max(
    running_at ?? 0,
    resumed_at,
    Math.min(health?.heard_at ?? 0, startsBy),
    lastSign ?? 0,
    held_until ?? 0,
    listening_since,
  );
  const trouble = health && !health.prover_up ? 'its prover was down' : 'it sent no heartbeat';
  return {
    at: from + timeout,
    setting: 'heartbeat_timeout_s',
    cause: 'unhealthy',
    reason: `${trouble} for ${formatSpan(timeout)}`,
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
    const { at, cause, reason, fault } = deadline;
    // It may have been outbid, or may have resumed while Drover was away.
    if (fault === 'machine' && awaitsListing(fleet, instance, at, context)) return [];
    if (fault === 'machine' && mayBeCutOff(instance, context)) return [];
    if (cause === 'timeout' && mayBeStarting(fleet, instance, context)) return [];
    if (isOutbid(instance) && awaitsListing(fleet, instance, listening_since, context)) return [];
    return kill(fleet, instance, { actor: 'controller', cause, reason, fault }, context);
  });
}

/**
 * Only a confirmed rental's silence freezes the fleet, since anyone with the join token can make
 * one up. While vast.ai cannot confirm it either, the fault may be Drover's own network.
 */
const mayBeCutOff = (instance: Instance, { observed }: Context): boolean =>
  openClaim(instance) !== null && observed.market.status === 'unreadable';

/** Kills an instance whose container cannot start, or has stopped and is not outbid. */
export function checkRentalStatus(
  fleet: Fleet,
  instance: Instance,
  sighting: Sighting,
  context: Context,
): NewEvent[] {
  if (!isLive(instance)) return [];
  const ofItsBid = checkBid(fleet, instance, sighting, context);
  if (ofItsBid) return ofItsBid;
  const failure =
    (instance.state === 'launching' ? startFailure(sighting.rental) : null) ??
    (isQuiet(fleet, instance, context) ? hasStopped(instance, sighting) : null);
  if (failure === null) return [];

  const cause = instance.state === 'launching' ? 'launch_failed' : 'unhealthy';
  const fault = hasContractEnded(instance, context.now) ? null : failure.fault;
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

/**
 * Once could be a restart, or a slip of the marketplace's. A bid that has its GPUs again shows as
 * exited until its container has started.
 */
const hasStopped = (instance: Instance, { rental, times, status_since }: Sighting) =>
  isDown(instance, rental) && times >= 2 && status_since > (instance.resumed_at ?? 0)
    ? { reason: `vast.ai shows it as ${statusOf(rental)}`, fault: 'machine' as const }
    : null;
