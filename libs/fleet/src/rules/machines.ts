import { z } from 'zod';
import { newEvent, type NewEvent } from '../events';
import { instancesWhere, type Fleet } from '../state/fleet';
import { isLive } from '../state/instance';
import { after, answer, nothingNew, record, rule, type Context } from './decision';
import * as field from './fields';
import { kill } from './transitions';

const Target = z.object({ machine_id: field.machineId });

export const ban = rule(
  Target.extend({ reason: z.string().trim().max(2000).default('') }),
  (fleet, { machine_id, reason: given }, context) => {
    const standing = fleet.machines.get(machine_id)?.ban;
    const reason = given || (standing?.reason ?? '');
    const data = { actor: 'operator', machine_id, reason, host_id: standing?.host_id } as const;
    const banned =
      standing?.reason === reason && standing.actor !== 'agent'
        ? []
        : [newEvent('drover.machine.banned', machine_id, data)];
    const kills = enforceBans(after(fleet, banned, context.now), context);
    const killed = kills.filter(({ type }) => type === 'drover.instance.killed');
    return answer({ killed: killed.map(({ subject }) => subject) }, ...banned, ...kills);
  },
);

export const unban = rule(Target, (fleet, { machine_id }, { now }) => {
  const machine = fleet.machines.get(machine_id);
  return machine?.ban || now < (machine?.cooling_until ?? 0)
    ? record(newEvent('drover.machine.unbanned', machine_id, { actor: 'operator', machine_id }))
    : nothingNew();
});

/** A log may hold a ban on `0108`, which no rule would find under machine 108. */
function respellBans({ machines }: Fleet): NewEvent[] {
  const padded = machines.filter(({ ban }, id) => ban !== null && /^0\d+$/.test(id));
  return [...padded].flatMap(([old, { ban }]) => {
    const machine_id = field.machineId.parse(old);
    const data = { actor: 'operator', machine_id, reason: ban?.reason ?? '' } as const;
    return [
      ...(machines.get(machine_id)?.ban
        ? []
        : [newEvent('drover.machine.banned', machine_id, data)]),
      newEvent('drover.machine.unbanned', old, { actor: 'controller', machine_id: old }),
    ];
  });
}

/** A ban also ends the workers on that machine, except the agent's, which is for launches only. */
export function enforceBans(stored: Fleet, context: Context): NewEvent[] {
  const respelt = respellBans(stored);
  return [...respelt, ...killOnBanned(after(stored, respelt, context.now), context)];
}

function killOnBanned(fleet: Fleet, context: Context): NewEvent[] {
  const placed = instancesWhere(fleet, (one) => isLive(one) && one.machine_id !== null);
  return placed.flatMap((instance) => {
    const standing = fleet.machines.get(String(instance.machine_id))?.ban;
    if (!standing || standing.actor === 'agent') return [];
    const why = standing.reason ? `: ${standing.reason}` : '';
    const reason = `machine ${String(instance.machine_id)} is banned${why}`;
    const actor = standing.actor === 'controller' ? 'controller' : 'operator';
    return kill(fleet, instance, { actor, cause: 'bad_host', reason }, context);
  });
}
