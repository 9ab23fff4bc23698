import type { Context } from '../decision';
import type { NewEvent } from '../events';
import { rfc3339, SECOND, type Instant } from '../model/time';
import { capacityOf, slowestBoot } from '../rates';
import { instancesWhere, type Fleet } from '../state/fleet';
import { isHeld, isLive, type Instance } from '../state/instance';
import { isSuccessor } from '../state/rollout';
import { kill } from '../transitions';
import { draining } from './drain';

/** A step of the clock brings it no nearer. A date before the rental began is not that rental's. */
function contractEnd({ rental, billed_from, stepped_ms = 0 }: Instance, now: Instant): Instant {
  const end = (rental?.end_date ?? Infinity) * SECOND + stepped_ms;
  return end > (billed_from ?? now) ? end : Infinity;
}

export const hasContractEnded = (instance: Instance, now: Instant): boolean =>
  contractEnd(instance, now) <= now;

/** When a running worker's drain begins, once that is so near that its successor is due. */
export function leavesAt(fleet: Fleet, instance: Instance, now: Instant): Instant | null {
  const { drain_timeout_s, agent_interval_s } = fleet.settings;
  const drainAt = contractEnd(instance, now) - drain_timeout_s * SECOND;
  if (instance.state !== 'running' || drainAt === Infinity) return null;
  // Boots vary, and the agent may not look at once.
  const lead = 1.25 * slowestBoot(fleet) + agent_interval_s * SECOND;
  return now >= drainAt - lead ? drainAt : null;
}

/** Proofs per hour, running and booting, without the workers whose successors are due. */
export const lastingCapacity = (fleet: Fleet, now: Instant): number =>
  capacityOf(
    fleet,
    instancesWhere(fleet, (one) => leavesAt(fleet, one, now) === null && !isSuccessor(fleet, one)),
  ).projected_proofs_hr;

/** vast.ai stops a rental when its contract ends, in mid-proof, and goes on billing its disk. */
export function checkContracts(fleet: Fleet, context: Context): NewEvent[] {
  if (fleet.frozen) return [];
  const { now } = context;
  const horizon = now + fleet.settings.drain_timeout_s * SECOND;
  return instancesWhere(fleet, isLive).flatMap((instance) => {
    const end = contractEnd(instance, now);
    if (end > horizon || instance.state === 'draining' || isHeld(instance, now)) return [];
    const reason = `its contract ends at ${rfc3339(end)}`;
    return instance.state === 'running'
      ? [draining(instance, 'controller', reason)]
      : kill(fleet, instance, { actor: 'controller', cause: 'scaled_down', reason }, context);
  });
}
