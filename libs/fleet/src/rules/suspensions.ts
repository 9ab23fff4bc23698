// Workers that forge proofs or keep failing jobs are taken out of service.
import { z } from 'zod';
import { after, inTurn, nothingNew, record, rule, type Context } from '../decision';
import { newEvent, type NewEvent } from '../events';
import * as field from '../model/fields';
import type { KillCause } from '../model/lifecycle';
import { instancesWhere, isKnown, type Fleet } from '../state/fleet';
import { isHeld, isLive, isOwn, isSuspended, type Instance } from '../state/instance';
import { recentStrikes, strikeTarget } from '../state/strikes';
import { about, kill } from '../transitions';
import { problem, type AlertCheck } from './alerts';

/** One can be a failed write on Curio's side that left no trace. */
const STRIKES_THAT_COUNT = 2;
const FORGED = 'twice in a day, Curio refused its proof and took that of another machine';

export const reportStrike = rule(
  z.object({
    uuid: field.uuid,
    key: field.key,
    request_id: z.string().max(256),
    /** Given here, since the instance may have ended. */
    host_id: z.number().nullable(),
  }),
  (fleet, { uuid, key, request_id, host_id }, context) => {
    if (!isKnown(fleet, uuid)) return nothingNew();
    const machine_id = (fleet.instances.get(uuid) ?? fleet.ended.get(uuid))?.machine_id ?? null;
    const data = { actor: 'controller', machine_id, request_id, key } as const;
    const isNew = !fleet.strikes.some((strike) => strike.key === key);
    const struck = isNew ? [newEvent('drover.instance.struck', uuid, data)] : [];

    const current = after(fleet, struck, context.now);
    const strikes = recentStrikes(current.strikes, context.now).filter(
      ({ against }) => against === strikeTarget(uuid, machine_id),
    );
    if (strikes.length < STRIKES_THAT_COUNT) return record(...struck);
    return record(
      ...struck,
      ...exclude(current, machine_id, host_id),
      ...takeOutOfService(current, uuid, { cause: 'bad_host', reason: FORGED }, context),
    );
  },
);

function exclude(fleet: Fleet, machineId: number | null, hostId: number | null): NewEvent[] {
  const machine_id = String(machineId);
  const ban = fleet.machines.get(machine_id)?.ban;
  if (machineId === null || ban?.actor === 'controller' || ban?.reason.endsWith(FORGED)) return [];
  const reason = ban?.reason ? `${ban.reason}; ${FORGED}` : FORGED;
  const data = { machine_id, reason, host_id: hostId ?? undefined };
  return [newEvent('drover.machine.banned', machine_id, { actor: 'controller', ...data })];
}

export const reportUnhealthy = rule(z.object({ uuid: field.uuid }), (fleet, { uuid }, context) => {
  const reason = 'it failed three jobs in a row that other machines then proved';
  return record(...takeOutOfService(fleet, uuid, { cause: 'unhealthy', reason }, context));
});

export function takeOutOfService(
  fleet: Fleet,
  uuid: string,
  why: { cause: KillCause; reason: string },
  context: Context,
): NewEvent[] {
  const instance = fleet.instances.get(uuid);
  if (!instance || !isLive(instance) || isSuspendedForGood(instance)) return [];
  return inTurn(fleet, context.now, [
    () => [
      newEvent('drover.instance.suspended', uuid, { ...about(instance, 'controller'), ...why }),
    ],
    (current) => killSuspended(current, context),
  ]);
}

const isSuspendedForGood = ({ suspension }: Instance): boolean =>
  Boolean(suspension && !suspension.provisional);

/** A freeze or a hold puts the kill off. The worker gets no jobs meanwhile. */
export function killSuspended(fleet: Fleet, context: Context): NewEvent[] {
  return instancesWhere(fleet, isSuspendedForGood).flatMap((instance) => {
    const { suspension } = instance;
    if (!suspension || !isLive(instance) || isOwn(instance) || isHeld(instance, context.now)) {
      return [];
    }
    const { cause, reason } = suspension;
    return kill(fleet, instance, { actor: 'controller', cause, reason, fault: 'machine' }, context);
  });
}

export const workerSuspended: AlertCheck = (fleet) => {
  const [first, ...others] = instancesWhere(fleet, (one) => isLive(one) && isSuspended(one));
  if (!first?.suspension) return false;
  const more = others.length > 0 ? ` So are ${others.length} more.` : '';
  const remedy = first.suspension.provisional
    ? 'It returns when its prover is up.'
    : `Once it is mended, run \`drover drain ${first.uuid} --take-back\`.`;
  return problem(
    `Worker ${first.uuid} is suspended: ${first.suspension.reason}.${more} ${remedy}`,
    {
      subjects: [first, ...others].map(({ uuid }) => uuid),
    },
  );
};
