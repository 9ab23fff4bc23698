import { z } from 'zod';
import { newEvent, type NewEvent } from '../../events';
import { Settings } from '../../settings';
import { HOUR, rfc3339, SECOND, type Instant } from '../../model/time';
import { isKnown, type Fleet } from '../../state/fleet';
import { isHeld, isLive, isSuspended, isWorking, type Instance } from '../../state/instance';
import { answer, record, refuse, rule, type Decision } from '../decision';
import * as field from '../fields';
import { considerLaunch, machineProblem, whileFrozen } from '../launch';
import { about, draining, takenBack } from '../transitions';

export const Target = z.object({ uuid: field.uuid, reason: field.reason.optional() });

/** Long enough to debug, short enough that a forgotten hold does not bill for a weekend. */
const DEFAULT_HOLD_S = (4 * HOUR) / SECOND;
const LONGEST_HOLD_S = (7 * 24 * HOUR) / SECOND;

export const launch = rule(
  z.object({
    offer_id: field.id,
    machine_id: field.machineId.optional(),
    max_dph: Settings.shape.max_dph.optional(),
    min_rate: field.rate.optional(),
    disk_gb: Settings.shape.disk_gb.optional(),
    reason: field.reason.default('launched by an operator'),
    force: z.boolean().default(false),
    key: field.key,
  }),
  (fleet, { machine_id, disk_gb, min_rate, ...command }, context): Decision<{ uuid: string }> => {
    const earlier = fleet.launches.by_key.get(command.key);
    if (earlier?.offer_id === command.offer_id) return answer({ uuid: earlier.uuid });
    if (earlier) return refuse('key_reused', `This key launched offer ${earlier.offer_id}.`);
    const banned =
      machine_id === undefined ? null : machineProblem(fleet, { machine_id }, Infinity);
    if (banned) return banned;

    const request = {
      ...command,
      disk_gb: disk_gb ?? fleet.settings.disk_gb,
      min_rate: min_rate ?? fleet.settings.min_rate,
      actor: 'operator' as const,
      run_id: null,
    };
    const considered = considerLaunch(fleet, request, context);
    if (!('launching' in considered)) return considered;
    return answer({ uuid: considered.uuid }, considered.launching);
  },
);

export const drain = rule(Target, (fleet, { uuid, reason = 'drained by an operator' }, { now }) =>
  withLive(fleet, uuid, (instance) => {
    if (fleet.frozen) return whileFrozen(fleet);
    // A held worker would stop its work, and bill until the hold ends.
    const released = endOfHold(instance, now);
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

export const takeBack = rule(Target, (fleet, { uuid, reason = 'taken back by an operator' }) =>
  withLive(fleet, uuid, (instance) => {
    if (!isWorking(instance)) {
      return refuse('wrong_state', `${uuid} is ${instance.state}, not draining.`);
    }
    const reinstated = newEvent('drover.instance.reinstated', uuid, about(instance, 'operator'));
    return record(
      ...(isSuspended(instance) ? [reinstated] : []),
      ...(instance.state === 'draining' ? [takenBack(instance, 'operator', reason)] : []),
    );
  }),
);

export const hold = rule(
  Target.extend({ for_s: z.number().min(1).max(LONGEST_HOLD_S).default(DEFAULT_HOLD_S) }),
  (fleet, { uuid, for_s, reason = 'held by an operator' }, { now }) =>
    withLive(fleet, uuid, (instance) => {
      const until = rfc3339(now + for_s * SECOND);
      const held = { ...about(instance, 'operator'), until, reason };
      return answer({ until }, newEvent('drover.instance.held', uuid, held));
    }),
);

export const release = rule(Target, (fleet, { uuid }, { now }) =>
  withLive(fleet, uuid, (instance) => record(...endOfHold(instance, now))),
);

const endOfHold = (instance: Instance, now: Instant): NewEvent[] =>
  isHeld(instance, now)
    ? [newEvent('drover.instance.released', instance.uuid, about(instance, 'operator'))]
    : [];

export const noSuchInstance = (uuid: string) =>
  refuse('not_found', `No instance has the uuid ${uuid}.`);

function withLive<Reply>(
  fleet: Fleet,
  uuid: string,
  decide: (instance: Instance) => Decision<Reply>,
): Decision<Reply> {
  const instance = fleet.instances.get(uuid);
  if (instance && isLive(instance)) return decide(instance);
  return isKnown(fleet, uuid) ? refuse('killed', `${uuid} was killed.`) : noSuchInstance(uuid);
}
