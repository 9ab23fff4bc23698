import { z } from 'zod';
import { fact } from '../../events';
import { bareRental } from '../../model/rental';
import { Settings } from '../../model/settings';
import { HOUR, rfc3339, SECOND } from '../../model/time';
import {
  instanceLabelled,
  instanceRenting,
  instancesWhere,
  isKnown,
  type Fleet,
} from '../../state/fleet';
import { isHeld, isLive, type Instance } from '../../state/instance';
import { adoptToDestroy } from '../adopt';
import { answer, nothingNew, record, refuse, rule, type Context, type Decision } from '../decision';
import * as field from '../fields';
import { considerLaunch, machineProblem, whileFrozen } from '../launch';
import { about, draining, kill, takenBack, type Verdict } from '../transitions';
import { settingsChanged } from './settings';

const Target = z.object({ uuid: field.uuid, reason: field.reason.optional() });

/** Long enough to debug, short enough that a forgotten hold does not bill for a weekend. */
const DEFAULT_HOLD_S = (4 * HOUR) / SECOND;
const LONGEST_HOLD_S = (7 * 24 * HOUR) / SECOND;

export const launch = rule(
  z.object({
    offer_id: field.id,
    machine_id: field.machineId.optional(),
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
    const banned = machine_id === undefined ? null : machineProblem(fleet, machine_id, Infinity);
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

const manually = (reason = 'killed by an operator'): Verdict => ({
  actor: 'operator',
  cause: 'manual',
  reason,
});

export const killOne = rule(
  Target.partial()
    .extend({ vast_id: field.id.optional(), force: z.boolean().default(false) })
    .refine(({ uuid, vast_id }) => uuid ?? vast_id, 'Give uuid or vast_id'),
  (fleet, { uuid, vast_id, force, reason }, context): Decision<{ killed: string[] }> => {
    if (fleet.frozen) return whileFrozen(fleet);
    if (uuid && !isKnown(fleet, uuid)) return noSuchInstance(uuid);
    const named = fleet.instances.get(uuid ?? '');
    const rents = named?.rental?.vast_id;
    if (vast_id && rents && rents !== vast_id) {
      return refuse(
        'invalid',
        `uuid ${uuid ?? ''} is the rental ${rents}, not vast_id ${vast_id}.`,
      );
    }
    const instance = uuid ? named : recordOfRental(fleet, vast_id ?? 0);
    if (instance && isLive(instance)) {
      return answer({ killed: [instance.uuid] }, ...kill(instance, manually(reason), context));
    }
    const isOurs = vast_id === undefined || (uuid && !force) || instanceRenting(fleet, vast_id);
    return isOurs
      ? answer({ killed: [] })
      : killUnmanaged(fleet, { vast_id, force, reason }, context);
  },
);

const recordOfRental = (fleet: Fleet, vastId: number): Instance | undefined =>
  instanceRenting(fleet, vastId) ?? instanceLabelled(fleet, `C.${vastId}`);

function killUnmanaged(
  fleet: Fleet,
  { vast_id, force, reason }: { vast_id: number; force: boolean; reason?: string },
  context: Context,
): Decision<{ killed: string[] }> {
  const listed = context.senses.sightings.get(vast_id)?.rental;
  if (force) {
    const verdict = manually(reason ?? 'an unmanaged rental, destroyed by an operator');
    const { uuid, facts } = adoptToDestroy(fleet, listed ?? bareRental(vast_id), verdict, context);
    return answer({ killed: [uuid] }, ...facts);
  }
  if (fleet.ended.some((ended) => ended.vast_id === vast_id) && !listed) {
    return answer({ killed: [] });
  }
  return refuse('unmanaged', `Rental ${vast_id} is not this fleet's. Use force to destroy it.`);
}

export const killAll = rule(Target.omit({ uuid: true }), (fleet, { reason }, context) => {
  if (fleet.frozen) return whileFrozen(fleet);
  const live = instancesWhere(fleet, isLive);
  return answer(
    { killed: live.map(({ uuid }) => uuid) },
    // First, so that the agent replaces nothing even if Drover dies half-way through.
    ...settingsChanged(fleet, { mode: 'observe' }, 'operator'),
    ...live.flatMap((instance) => kill(instance, manually(reason), context)),
  );
});

export const drain = rule(Target, (fleet, { uuid, reason = 'drained by an operator' }) =>
  withLive(fleet, uuid, (instance) => {
    if (fleet.frozen) return whileFrozen(fleet);
    if (instance.state === 'draining') return nothingNew();
    if (instance.state === 'running') return record(draining(instance, 'operator', reason));
    return refuse(
      'wrong_state',
      `${uuid} is ${instance.state} and has no work to finish. Kill it.`,
    );
  }),
);

export const takeBack = rule(Target, (fleet, { uuid, reason = 'taken back by an operator' }) =>
  withLive(fleet, uuid, (instance) => {
    if (instance.state === 'running') return nothingNew();
    if (instance.state === 'draining') return record(takenBack(instance, 'operator', reason));
    return refuse('wrong_state', `${uuid} is ${instance.state}, not draining.`);
  }),
);

export const hold = rule(
  Target.extend({ for_s: z.number().min(1).max(LONGEST_HOLD_S).default(DEFAULT_HOLD_S) }),
  (fleet, { uuid, for_s, reason = 'held by an operator' }, { now }) =>
    withLive(fleet, uuid, (instance) => {
      const until = rfc3339(now + for_s * SECOND);
      const held = { ...about(instance, 'operator'), until, reason };
      return answer({ until }, fact('drover.instance.held', uuid, held));
    }),
);

export const release = rule(Target, (fleet, { uuid }, { now }) =>
  withLive(fleet, uuid, (instance) =>
    isHeld(instance, now)
      ? record(fact('drover.instance.released', uuid, about(instance, 'operator')))
      : nothingNew(),
  ),
);

const noSuchInstance = (uuid: string) => refuse('not_found', `No instance has the uuid ${uuid}.`);

function withLive<Reply>(
  fleet: Fleet,
  uuid: string,
  decide: (instance: Instance) => Decision<Reply>,
): Decision<Reply> {
  const instance = fleet.instances.get(uuid);
  if (instance && isLive(instance)) return decide(instance);
  return isKnown(fleet, uuid) ? refuse('killed', `${uuid} was killed.`) : noSuchInstance(uuid);
}
