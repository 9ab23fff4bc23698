// An operator's hold puts off an instance's kill.
import { z } from 'zod';
import { answer, InstanceCommand, record, refuse, rule, withLive, type Refused } from '../decision';
import { newEvent, type NewEvent } from '../events';
import type { Vitals } from '../model/heartbeat';
import type { Actor } from '../model/lifecycle';
import { HOUR, rfc3339, SECOND, type Instant } from '../model/time';
import type { Fleet } from '../state/fleet';
import { isHeld, isSuspended, isWorking, type Instance } from '../state/instance';
import { about, kill, type KillDetails } from '../transitions';

/** Long enough to debug, short enough that a forgotten hold does not bill for a weekend. */
const DEFAULT_HOLD_S = (4 * HOUR) / SECOND;
const LONGEST_HOLD_S = (7 * 24 * HOUR) / SECOND;
const HOLD_LENGTHS = 'must be from 1 second to 7 days';

export const hold = rule(
  InstanceCommand.extend({
    for_s: z.number(HOLD_LENGTHS).min(1).max(LONGEST_HOLD_S).default(DEFAULT_HOLD_S),
  }),
  (fleet, { uuid, for_s, reason = 'held by an operator' }, { now }) =>
    withLive(fleet, uuid, (instance) => {
      const until = rfc3339(now + for_s * SECOND);
      const held = { ...about(instance, 'operator'), until, reason };
      return answer({ until }, newEvent('drover.instance.held', uuid, held));
    }),
);

export const release = rule(InstanceCommand, (fleet, { uuid }, { now }) =>
  withLive(fleet, uuid, (instance) => record(...endOfHold(instance, now))),
);

/** The agent leaves a held instance as it is. */
export const heldProblem = (instance: Instance, now: Instant): Refused | null =>
  isHeld(instance, now)
    ? refuse('held', 'An operator is holding this instance.', instance.held_until ?? now)
    : null;

export const endOfHold = (
  instance: Instance,
  now: Instant,
  actor: Actor = 'operator',
): NewEvent[] =>
  isHeld(instance, now)
    ? [newEvent('drover.instance.released', instance.uuid, about(instance, actor))]
    : [];

/** For a worker that has stopped working. A hold puts off its kill, but it is no capacity. */
export const killUnlessHeld: typeof kill = (fleet, instance, details, context) =>
  isHeld(instance, context.now)
    ? suspendedWhileHeld(fleet, instance, details)
    : kill(fleet, instance, details, context);

export function suspendedWhileHeld(
  { frozen }: Fleet,
  instance: Instance,
  { cause, reason }: Pick<KillDetails, 'cause' | 'reason'>,
): NewEvent[] {
  if (frozen !== null || isSuspended(instance) || cause === 'scaled_down') return [];
  const data = { ...about(instance, 'controller'), cause, reason, provisional: true };
  return [newEvent('drover.instance.suspended', instance.uuid, data)];
}

export const reinstateIfRecovered = (instance: Instance, { prover_up }: Vitals): NewEvent[] =>
  instance.suspension?.provisional && prover_up && isWorking(instance)
    ? [newEvent('drover.instance.reinstated', instance.uuid, about(instance, 'worker'))]
    : [];
