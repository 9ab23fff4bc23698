import { z } from 'zod';
import { refuse, type Refused } from '../decision';
import * as field from '../model/fields';
import type { Fleet } from '../state/fleet';
import { isOurLaunch, isOwn } from '../state/instance';

/** Who the gateway found a worker to be. */
export const Caller = z.discriminatedUnion('auth', [
  z.object({ auth: z.literal('instance'), uuid: field.uuid }),
  z.object({ auth: z.enum(['join', 'own', 'none']) }),
]);
export type Caller = z.infer<typeof Caller>;

export const Step = z.object({ caller: Caller, uuid: field.uuid });
export type Step = z.infer<typeof Step>;

export const notYours = (): Refused =>
  refuse('forbidden', 'Drover launched this instance. Only its own token can speak for it.');

/** Why the caller may not speak for that instance, or null. It may be one that has ended. */
export function callerProblem(fleet: Fleet, { caller, uuid }: Step): Refused | null {
  const instance = fleet.instances.get(uuid);
  const tombstone = fleet.ended.get(uuid);
  const runnerId = instance?.runner_id ?? tombstone?.runner_id ?? null;
  if (!instance && (!tombstone || tombstone.rejoins)) return unknown(uuid);

  if (caller.auth === 'instance') {
    if (caller.uuid !== uuid) return refuse('forbidden', 'This token is for another instance.');
  } else if (instance ? isOurLaunch(instance) : tombstone?.our_launch) {
    // vast-manager's image has no token to send, even on a machine that Drover launched.
    const isLegacy = caller.auth === 'none' && (!instance || instance.auth === 'none');
    if (!isLegacy) return notYours();
  } else if (caller.auth === 'none' && instance?.auth === 'join') {
    return refuse('forbidden', 'This instance registered with the join token. Send it.');
  } else if (instance && isOwn(instance) !== (caller.auth === 'own')) {
    return refuse('forbidden', 'A worker with another token has this label. Choose another.');
  }
  return runnerId === null && instance?.state === 'launching' ? unknown(uuid) : null;
}

const unknown = (uuid: string): Refused =>
  refuse('not_found', `No instance with the uuid ${uuid} is registered. Call /register.`);
