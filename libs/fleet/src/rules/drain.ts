// A draining worker finishes its work before it is killed, and can be taken back until then.
import {
  after,
  InstanceCommand,
  record,
  refuse,
  rule,
  whileFrozen,
  withLive,
  type Context,
  type Refused,
} from '../decision';
import { newEvent, type NewEvent } from '../events';
import type { Vitals } from '../model/heartbeat';
import type { Actor } from '../model/lifecycle';
import type { WorkerHealth } from '../observed';
import type { Fleet } from '../state/fleet';
import { isHeld, isOutbid, isSuspended, isWorking, type Instance } from '../state/instance';
import { about, kill, moving, type KillDetails } from '../transitions';
import { budgetAfterStops } from './budget';
import { endOfHold } from './holds';

export const drain = rule(
  InstanceCommand,
  (fleet, { uuid, reason = 'drained by an operator' }, context) =>
    withLive(fleet, uuid, (instance) => {
      if (fleet.frozen) return whileFrozen(fleet);
      // A held worker would stop its work, and bill until the hold ends.
      const released = endOfHold(instance, context.now);
      if (isOutbid(instance)) {
        const details = { actor: 'operator', cause: 'scaled_down', reason } as const;
        return record(...kill(fleet, instance, details, context));
      }
      if (instance.state === 'draining') return record(...released);
      if (instance.state === 'running') {
        return record(...released, draining(instance, 'operator', reason));
      }
      return refuse(
        'wrong_state',
        `${uuid} is ${instance.state} and has no work to finish. Kill it.`,
      );
    }),
);

export const takeBack = rule(
  InstanceCommand,
  (fleet, { uuid, reason = 'taken back by an operator' }, { now }) =>
    withLive(fleet, uuid, (instance) => {
      if (!isWorking(instance)) {
        return refuse('wrong_state', `${uuid} is ${instance.state}, not draining.`);
      }
      // The controller would only drain it again.
      const isEnforced = instance.state === 'draining' && fleet.settings.mode === 'auto';
      const { breach } = budgetAfterStops(
        after(fleet, [takenBack(instance, 'operator', '')], now),
        now,
      );
      if (isEnforced && (breach?.cap === 'max_daily_usd' || breach?.cap === 'max_monthly_usd')) {
        return refuse(breach.cap, `With this worker, ${breach.message}.`);
      }
      const reinstated = newEvent('drover.instance.reinstated', uuid, about(instance, 'operator'));
      return record(
        ...(isSuspended(instance) ? [reinstated] : []),
        ...(instance.state === 'draining' ? [takenBack(instance, 'operator', reason)] : []),
      );
    }),
);

/** Why the agent may not have this instance back, or null. */
export function takeBackProblem(
  fleet: Fleet,
  instance: Instance,
  { now }: Pick<Context, 'now'>,
): Refused | null {
  if (instance.state !== 'draining' || instance.drained_by !== 'agent' || isOutbid(instance)) {
    return refuse('wrong_state', 'The agent can take back only a worker that it is draining.');
  }
  const { breach } = budgetAfterStops(after(fleet, [takenBack(instance, 'agent', '')], now), now);
  return breach && refuse(breach.cap, `With this worker, ${breach.message}.`);
}

/** Why its heartbeat ends a drain, or null. */
export function drainEnded(
  instance: Instance,
  vitals: Vitals,
  last?: WorkerHealth,
): KillDetails | null {
  // An idle worker that has not heard of the drain yet may take a task at any moment.
  const takesNoMore = vitals.cordoned ?? last?.told_to_drain;
  return instance.state === 'draining' && vitals.busy === false && takesNoMore
    ? drained(instance)
    : null;
}

/** For a worker that the dispatcher reports as holding no loan. */
export function endDrain(
  fleet: Fleet,
  instance: Instance | undefined,
  context: Context,
): NewEvent[] {
  if (instance?.state !== 'draining' || isHeld(instance, context.now)) return [];
  return kill(fleet, instance, drained(instance), context);
}

const drained = ({ drained_by }: Instance): KillDetails => ({
  actor: drained_by ?? 'controller',
  cause: 'scaled_down',
  reason: 'drained',
});

export const draining = (instance: Instance, actor: Actor, reason: string): NewEvent =>
  newEvent('drover.instance.draining', instance.uuid, {
    ...moving(instance, 'draining', actor),
    reason,
  });

export const takenBack = (instance: Instance, actor: Actor, reason: string): NewEvent =>
  newEvent('drover.instance.running', instance.uuid, {
    ...moving(instance, 'running', actor),
    boot_s: null,
    reason,
  });
