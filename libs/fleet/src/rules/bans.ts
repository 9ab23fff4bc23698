// Machines that may not be rented: banned ones, and those that cool down after a failure.
// state/machine.ts counts the failures, and sets the end of the cool-down.
import { z } from 'zod';
import {
  after,
  answer,
  nothingNew,
  record,
  refuse,
  rule,
  type Context,
  type Refused,
} from '../decision';
import { newEvent, type NewEvent } from '../events';
import * as field from '../model/fields';
import { rfc3339, type Instant } from '../model/time';
import { instancesWhere, type Fleet } from '../state/fleet';
import { isLive } from '../state/instance';
import { kill } from '../transitions';

/** Why a machine may not be rented now, or null. */
export function machineProblem(
  { machines }: Pick<Fleet, 'machines'>,
  { machine_id: machineId, host_id }: { machine_id: number | string; host_id?: number | null },
  now: Instant,
): Refused | null {
  const machine = machines.get(String(machineId));
  if (machine?.ban) {
    return refuse('banned_machine', `Machine ${machineId} is banned: ${machine.ban.reason}`);
  }
  const sibling = host_id ? machines.find(({ ban }) => ban?.host_id === host_id) : undefined;
  if (sibling) {
    const message = `Machine ${machineId} has the same host as machine ${sibling.machine_id}, which forged proofs.`;
    return refuse('banned_machine', message);
  }
  const until = machine?.cooling_until ?? 0;
  if (now >= until) return null;
  const message = `Machine ${machineId} failed lately, and is skipped until ${rfc3339(until)}.`;
  return refuse('cooling_down', message, until);
}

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
