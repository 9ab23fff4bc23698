// A roll-out replaces the workers that were launched with other settings, one at a time.
// The agent service chooses each successor's offer, and everything else follows from the log.
import { z } from 'zod';
import {
  after,
  answer,
  record,
  refuse,
  rule,
  whileFrozen,
  type Context,
  type Decision,
} from '../decision';
import { newEvent, type EventData, type NewEvent } from '../events';
import * as field from '../model/fields';
import { plural } from '../model/figures';
import { SECOND, type Instant } from '../model/time';
import { freshDemand } from '../observed';
import { onstartOf, type SettingKey } from '../settings';
import { instancesWhere, type Fleet } from '../state/fleet';
import {
  isHeld,
  isLive,
  isOutbid,
  isSuspended,
  isWorking,
  takesWork,
  type Instance,
} from '../state/instance';
import type { RolloutStep } from '../state/rollout';
import { kill } from '../transitions';
import { considerAgentLaunch } from './agent';
import { clear, raise } from './alerts';
import { draining, takenBack } from './drain';

const HALTED = 'rollout_halted';

/** The settings that a worker was launched with, and that have changed since. */
export function outdatedBy(
  { settings, onstarts }: Fleet,
  { uuid, launch }: Instance,
): SettingKey[] {
  if (!launch) return [];
  const dispatches = settings.worker_mode === 'dispatch';
  const differs = {
    image: launch.image !== settings.image,
    onstart: (onstarts[uuid] ?? onstartOf(settings)) !== onstartOf(settings),
    disk_gb: launch.disk_gb !== settings.disk_gb,
    worker_mode: dispatches !== (launch.proof_kinds !== undefined),
    proof_kinds:
      dispatches && (launch.proof_kinds ?? settings.proof_kinds) !== settings.proof_kinds,
  };
  return (Object.keys(differs) as (keyof typeof differs)[]).filter((key) => differs[key]);
}

/** Oldest first. One that drains is going anyway. */
export const outdatedWorkers = (fleet: Fleet): Instance[] =>
  instancesWhere(
    fleet,
    (one) => isLive(one) && one.state !== 'draining' && outdatedBy(fleet, one).length > 0,
  ).sort((one, other) => one.created_at - other.created_at);

/** The worker that is due a successor now, if any is. */
export const nextToReplace = (fleet: Fleet, now: Instant): Instance | undefined =>
  fleet.rollout?.status === 'running' && !fleet.rollout.step
    ? outdatedWorkers(fleet).find((one) => !isHeld(one, now))
    : undefined;

export const startRollout = rule(z.object({}), (fleet, _, context) => {
  if (fleet.rollout?.status === 'running') return record();
  if (fleet.frozen !== null) return whileFrozen(fleet);
  if (fleet.settings.image === null) return refuse('no_image', 'Set `image` before a roll-out.');
  const id = (fleet.rollout?.id ?? 0) + 1;
  const workers = outdatedWorkers(fleet).length;
  const events = [
    ...clear(fleet, HALTED),
    newEvent('drover.rollout.started', id, { actor: 'operator', id, workers }),
  ];
  return record(...events, ...advanceRollout(after(fleet, events, context.now), context));
});

export const cancelRollout = rule(z.object({}), (fleet, _, context) => {
  const successor = fleet.instances.get(fleet.rollout?.step?.successor ?? '');
  const reason = 'its roll-out was cancelled';
  const unwanted =
    successor && isLive(successor) && !isWorking(successor)
      ? kill(fleet, successor, { actor: 'operator', cause: 'scaled_down', reason }, context)
      : [];
  return record(...cancelled(fleet), ...unwanted);
});

export const cancelled = (fleet: Fleet): NewEvent[] =>
  ended(fleet, { actor: 'operator', status: 'cancelled', reason: 'an operator cancelled it' });

function ended({ rollout }: Fleet, end: Omit<EventData<'drover.rollout.ended'>, 'id'>): NewEvent[] {
  if (rollout?.status !== 'running') return [];
  return [newEvent('drover.rollout.ended', rollout.id, { id: rollout.id, ...end })];
}

/** An operator has asked for it, so neither the mode nor the target applies. The caps do. */
export const launchSuccessor = rule(
  z.object({
    replaces: field.uuid,
    offer_id: field.id,
    bid: z.number().optional(),
    key: field.key,
  }),
  (fleet, { replaces, ...launch }, context): Decision<{ uuid: string }> => {
    const earlier = fleet.launches.by_key.get(launch.key);
    if (earlier) return answer({ uuid: earlier.uuid });
    if (nextToReplace(fleet, context.now)?.uuid !== replaces) {
      return refuse('wrong_state', `No roll-out awaits a successor to ${replaces}.`);
    }
    const request = {
      ...launch,
      replaces,
      reason: `to replace ${replaces} in a roll-out`,
      run_id: null,
    };
    const considered = considerAgentLaunch(fleet, request, context);
    return 'launching' in considered
      ? answer({ uuid: considered.uuid }, considered.launching)
      : considered;
  },
);

export function advanceRollout(fleet: Fleet, context: Context): NewEvent[] {
  const { rollout, frozen } = fleet;
  if (rollout?.status !== 'running' || frozen !== null) return [];
  if (rollout.step) return advanceStep(fleet, rollout.id, rollout.step, context);
  if (outdatedWorkers(fleet).length > 0) return [];
  const reason = `it replaced ${plural(rollout.replaced, 'worker')}, and none has other settings`;
  return ended(fleet, { actor: 'controller', status: 'done', reason });
}

function advanceStep(fleet: Fleet, id: number, step: RolloutStep, context: Context): NewEvent[] {
  const [old, successor] = [step.predecessor, step.successor].map((uuid) =>
    fleet.instances.get(uuid),
  );
  if (step.failure !== undefined || !successor) return halt(fleet, step, old, context);
  const end = (instance: Instance, reason: string) =>
    kill(fleet, instance, { actor: 'controller', cause: 'scaled_down', reason }, context);
  if (isOutbid(successor)) return end(successor, 'it was outbid before it took over');
  if (!works(fleet, successor, context)) return [];

  if (!old || !isLive(old)) {
    const { predecessor } = step;
    const data = { actor: 'controller', id, predecessor, successor: successor.uuid } as const;
    return [newEvent('drover.rollout.replaced', id, data)];
  }
  if (old.state === 'draining' || isHeld(old, context.now)) return [];
  const reason = `${successor.uuid} replaces it in a roll-out`;
  return old.state === 'running' && !isOutbid(old)
    ? [draining(old, 'controller', reason)]
    : end(old, reason);
}

/** A benchmark is the host's word, so while there are jobs it takes a proof that Curio has kept. */
function works(fleet: Fleet, successor: Instance, { observed, now }: Context): boolean {
  const health = observed.worker_health.get(successor.uuid);
  if (!takesWork(successor) || isSuspended(successor) || !health?.prover_up) return false;
  if (!fleet.attached || successor.jobs?.done !== 0) return true;
  const demand = freshDemand(observed, fleet.settings, now);
  const idleFor = now - (health.idle_since ?? now);
  const hasNoWork = demand !== null && demand.pending + demand.running === 0;
  return (
    successor.jobs.failed === 0 &&
    (hasNoWork || idleFor >= fleet.settings.scale_down_after_s * SECOND)
  );
}

function halt(fleet: Fleet, step: RolloutStep, old: Instance | undefined, { now }: Context) {
  const reason = `its successor ${step.successor} was killed: ${step.failure ?? 'the log has lost it'}`;
  const message = `The roll-out has halted at ${step.predecessor}, because ${reason}`.slice(
    0,
    2000,
  );
  const staysOn = old?.state === 'draining' && old.drained_by === 'controller';
  return [
    ...raise(fleet, { key: HALTED, severity: 'warning', message, standing: false }, now),
    ...(staysOn ? [takenBack(old, 'controller', 'its successor has failed')] : []),
    ...ended(fleet, { actor: 'controller', status: 'halted', reason }),
  ];
}
