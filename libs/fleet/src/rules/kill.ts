// An operator's order to kill one instance, one rental, or everything.
import { z } from 'zod';
import {
  after,
  answer,
  InstanceCommand,
  noSuchInstance,
  refuse,
  rule,
  type Context,
  type Decision,
} from '../decision';
import { newEvent, type NewEvent } from '../events';
import * as field from '../model/fields';
import { bareRental } from '../model/rental';
import { instanceLabelled, instanceRenting, isKnown, type Fleet } from '../state/fleet';
import { isLive } from '../state/instance';
import { about, killEvenIfFrozen, type KillDetails } from '../transitions';
import { settingsChanged } from './configure';
import { adoptToDestroy } from './ownership';
import { cancelled } from './rollout';

type Killing = Decision<{ killed: string[] }>;

const manually = (reason = 'killed by an operator'): KillDetails => ({
  actor: 'operator',
  cause: 'manual',
  reason,
});

export const killOne = rule(
  InstanceCommand.partial()
    .extend({ vast_id: field.id.optional(), force: z.boolean().default(false) })
    .refine(({ uuid, vast_id }) => uuid ?? vast_id, 'Give uuid or vast_id'),
  (fleet, { uuid, vast_id, force, reason }, context): Killing => {
    const details = manually(reason);
    if (uuid === undefined)
      return killRental(fleet, { vast_id: vast_id ?? 0, force }, details, context);

    if (!isKnown(fleet, uuid)) return noSuchInstance(uuid);
    const rents = fleet.instances.get(uuid)?.rental?.vast_id;
    if (vast_id && rents && rents !== vast_id) {
      return refuse('invalid', `uuid ${uuid} is the rental ${rents}, not vast_id ${vast_id}.`);
    }
    return killEach(fleet, [uuid], details, context);
  },
);

function killRental(
  fleet: Fleet,
  { vast_id, force }: { vast_id: number; force: boolean },
  details: KillDetails,
  context: Context,
): Killing {
  const renter = instanceRenting(fleet, vast_id);
  if (renter) return killEach(fleet, [renter.uuid], details, context);

  const listed = context.observed.sightings.get(vast_id)?.rental;
  if (force) {
    const { uuid, events } = adoptToDestroy(fleet, listed ?? bareRental(vast_id), details, context);
    return answer({ killed: [uuid] }, ...withOrders(fleet, [uuid], events, context));
  }
  if ([...fleet.ended].some(([, ended]) => ended.vast_id === vast_id))
    return answer({ killed: [] });
  // Its rental is destroyed once a listing shows it to be ours.
  const unlisted = listed ? undefined : instanceLabelled(fleet, `C.${vast_id}`);
  if (unlisted) return killEach(fleet, [unlisted.uuid], details, context);
  return refuse('unmanaged', `Rental ${vast_id} is not this fleet's. Use force to destroy it.`);
}

export const killAll = rule(
  InstanceCommand.omit({ uuid: true }),
  (fleet, { reason }, context): Killing => {
    const all = [...fleet.instances.keys()];
    const { reply, events } = killEach(fleet, all, manually(reason), context);
    // These go first, so that nothing is replaced even if Drover dies half-way through.
    const observing = settingsChanged(fleet, { mode: 'observe' }, 'operator');
    return answer(reply, ...observing, ...cancelled(fleet), ...events);
  },
  (observed) => ({ ...observed, kill_alls: observed.kill_alls + 1 }),
);

function killEach(fleet: Fleet, uuids: string[], details: KillDetails, context: Context) {
  const live = uuids.flatMap((uuid) => fleet.instances.get(uuid) ?? []).filter(isLive);
  const kills = live.flatMap((instance) => killEvenIfFrozen(fleet, instance, details, context));
  const events = withOrders(fleet, uuids, kills, context);
  const killed = events.map(({ subject }) => subject).filter((uuid) => fleet.instances.has(uuid));
  return answer({ killed: [...new Set(killed)] }, ...events);
}

/** A frozen fleet destroys only what an operator orders, whoever killed it and when. */
function withOrders(
  fleet: Fleet,
  uuids: string[],
  kills: NewEvent[],
  { now }: Context,
): NewEvent[] {
  if (fleet.frozen === null) return kills;
  const { instances } = after(fleet, kills, now);
  const orders = uuids
    .flatMap((uuid) => instances.get(uuid) ?? [])
    .filter(({ destroy_ordered }) => !destroy_ordered)
    .map((one) => newEvent('drover.instance.destroy_ordered', one.uuid, about(one, 'operator')));
  return [...kills, ...orders];
}
