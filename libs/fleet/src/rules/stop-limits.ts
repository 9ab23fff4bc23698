import { refuse, type Context, type Refused } from '../decision';
import { sum } from '../model/figures';
import { HOUR } from '../model/time';
import { freshDemand } from '../observed';
import { rateBeside, rated } from '../rates';
import { instancesWhere, type Fleet } from '../state/fleet';
import {
  isComing,
  isOutbid,
  isOwn,
  mayBeBilling,
  takesWork,
  type Instance,
} from '../state/instance';
import type { Action } from '../state/messages';
import { isSuccessor } from '../state/rollout';
import { budgetAfterStops } from './budget';
import { outsideProvers } from './curio-nodes';
import { heldProblem } from './holds';
import { rejection } from './rejections';
import { staleInputs } from './sizing';

/** So long idle, a worker is surplus whatever the demand feed would say. */
const CERTAINLY_SURPLUS_AFTER = 2 * HOUR;

/** Why the agent may not stop this instance, or null. */
export function stopProblem(fleet: Fleet, instance: Instance, context: Context): Refused | null {
  const { now, observed } = context;
  if (isOwn(instance)) return refuse('own_machine', "This is the operator's own machine.");
  const held = heldProblem(instance, now);
  // One that is outbid does no work, so no work can be lost with it.
  if (held || isOutbid(instance)) return held;
  const forCap = mayBeBilling(instance) && budgetAfterStops(fleet, now).breach !== null;
  if (!forCap && isSuccessor(fleet, instance))
    return refuse('held', 'A roll-out is waiting for this worker.');
  const idleSince = observed.worker_health.get(instance.uuid)?.idle_since ?? now;
  const mayGoBlind = forCap || now - idleSince >= CERTAINLY_SURPLUS_AFTER;
  return (
    (mayGoBlind ? null : staleInputs(fleet, context)) ??
    (forCap ? null : stillNeeded(fleet, instance, context)) ??
    idleOneFirst(fleet, instance, context)
  );
}

function stillNeeded(fleet: Fleet, instance: Instance, { observed, now }: Context): Refused | null {
  const staying = instancesWhere(
    fleet,
    (other) =>
      other !== instance && (takesWork(other) || isComing(other)) && !isSuccessor(fleet, other),
  );
  // A machine that is still booting does not stand in for the last one that works.
  const successors = staying.filter((other) => !takesWork(instance) || takesWork(other));
  const demand = freshDemand(observed, fleet.settings, now);
  const pending = demand?.pending ?? 0;
  if (pending > 0 && successors.length + outsideProvers(fleet, demand).length === 0) {
    return refuse('last_worker', `This is the last worker, and ${pending} proofs wait.`);
  }
  const { min_proofs_hr } = fleet.settings;
  const stopped = rated(fleet, instance);
  const left = sum(staying.map((other) => rateBeside(rated(fleet, other), stopped)));
  if (left >= min_proofs_hr || stopped.rate === 0) return null;
  const message = `${Math.round(left)} proofs an hour would be left, under min_proofs_hr (${min_proofs_hr}).`;
  return refuse('below_minimum', message);
}

function idleOneFirst(fleet: Fleet, instance: Instance, context: Context): Refused | null {
  const isIdle = ({ uuid }: Instance) =>
    Boolean(context.observed.worker_health.get(uuid)?.idle_since);
  if (instance.state !== 'running' || isIdle(instance)) return null;
  const idle = fleet.instances.find(
    (other) =>
      takesWork(other) &&
      isIdle(other) &&
      // Stopping an idle worker that costs nothing would save nothing.
      (mayBeBilling(other) || !mayBeBilling(instance)) &&
      !isStopRequested(fleet, other, context) &&
      !stopProblem(fleet, other, context),
  );
  return idle
    ? refuse('idle_first', `This worker is busy. Stop ${idle.uuid}, which is idle.`)
    : null;
}

/** The agent has asked to stop it already, and can do no more about it. */
function isStopRequested(fleet: Fleet, { uuid }: Instance, { now }: Context): boolean {
  const stopsIt = (action: Action) => action.kind === 'stop' && action.uuid === uuid;
  const status = fleet.actions.findLast(stopsIt)?.status;
  const isOpen =
    status === 'pending' || (status === 'proposed' && fleet.settings.mode === 'observe');
  return isOpen || rejection(fleet, now, stopsIt) !== null;
}
