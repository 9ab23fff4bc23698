// The events that several rules decide: a rental's start, a kill, and a rental's end.
import type { Context } from './decision';
import { newEvent, type About, type NewEvent } from './events';
import type { Actor, Fault, KillCause, State, Usage } from './model/lifecycle';
import type { RentalFacts } from './model/rental';
import { rfc3339, type Instant } from './model/time';
import { ownerOf } from './rules/blame';
import { spentBetween, unknownBetween } from './state/bill';
import { evolveInstance } from './state/evolve-instance';
import type { Fleet } from './state/fleet';
import type { Instance } from './state/instance';
import type { Action } from './state/messages';

export function about(instance: Instance, actor: Actor): About {
  const { label, machine_id, gpu_name, num_gpus, dph } = instance;
  return { actor, label, machine_id, gpu_name, num_gpus, dph };
}

/** What every change of state records. */
export const moving = <To extends State>(instance: Instance, to: To, actor: Actor) => ({
  ...about(instance, actor),
  from: instance.state,
  to,
});

/** Of an instance that has only a label so far. */
export function aboutLabel(label: string, actor: Actor): About {
  return { actor, label, machine_id: null, gpu_name: null, num_gpus: null, dph: 0 };
}

/** A first row may show a stopped rental for less than it can cost, so the higher price holds. */
export const aboutRental = (known: About, rental: RentalFacts): About => ({
  ...known,
  machine_id: rental.machine_id ?? known.machine_id,
  gpu_name: rental.gpu_name ?? known.gpu_name,
  num_gpus: rental.num_gpus ?? known.num_gpus,
  dph: Math.max(known.dph, rental.dph_total ?? 0),
});

export const usageOf = ({ uuid, usage }: Instance, { observed }: Context): Usage =>
  observed.worker_health.get(uuid)?.usage ?? usage;

export interface KillDetails {
  actor: Actor;
  cause: KillCause;
  reason: string;
  fault?: Fault | null;
  rate?: number;
}

/** Nothing while the fleet is frozen: a Drover that may be wrong about itself ends no rental. */
export const kill = (
  fleet: Fleet,
  instance: Instance,
  details: KillDetails,
  context: Context,
): NewEvent[] => (fleet.frozen === null ? killEvenIfFrozen(fleet, instance, details, context) : []);

/** For an operator's own order, and for a rental that is not there to be ended. */
export function killEvenIfFrozen(
  fleet: Fleet,
  instance: Instance,
  { actor, ...details }: KillDetails,
  context: Context,
): NewEvent[] {
  const killed = newEvent('drover.instance.killed', instance.uuid, {
    ...moving(instance, 'killed', actor),
    ...details,
    fault: ownerOf(fleet, instance, details, context),
    usage: usageOf(instance, context),
  });
  const nothingWasSent = instance.launch && !instance.attempt && !instance.rental;
  return [
    // First, because after a crash in between only a kill that is missing is decided again.
    ...failedLaunch(fleet, instance, details),
    killed,
    ...(nothingWasSent ? [destroyed(instance, 'it was never rented', context)] : []),
  ];
}

export function destroyed(
  instance: Instance,
  reason: string,
  { now, lastSeen }: { now: Instant; lastSeen?: Instant },
): NewEvent {
  const event = { type: 'drover.instance.destroyed', subject: instance.uuid } as const;
  const data = {
    ...about(instance, 'provisioner'),
    reason,
    ...(lastSeen !== undefined && { last_seen: rfc3339(lastSeen) }),
  };
  const ended = evolveInstance(instance, { ...event, data, time: rfc3339(now) }) ?? instance;
  const total_usd = spentBetween(ended, 0, now);
  return { ...event, data: { ...data, total_usd, unknown_usd: unknownBetween(ended, 0, now) } };
}

export const rented = (
  instance: Instance,
  rental: RentalFacts,
  more: { listed?: boolean; billed_from?: string; bid?: number } = {},
): NewEvent =>
  newEvent('drover.instance.rented', instance.uuid, {
    ...aboutRental(about(instance, 'provisioner'), rental),
    rental,
    listed: true,
    ...more,
    bench_rate: instance.gpu_name === null ? instance.bench_rate : null,
  });

/** An action ends as its launch did. One that was rented and then not wanted has not failed. */
function failedLaunch(
  fleet: Fleet,
  { uuid, launch, rental, running_at }: Instance,
  { cause, reason }: { cause: KillCause; reason: string },
): NewEvent[] {
  const isUnwanted = rental !== null && (cause === 'manual' || cause === 'scaled_down');
  if (launch?.actor !== 'agent' || running_at !== null || isUnwanted) return [];
  const action = fleet.actions.findLast((one) => one.kind === 'launch' && one.uuid === uuid);
  return failedAction(action, cause, reason);
}

export function failedAction(
  action: Action | undefined,
  code: string,
  message: string,
): NewEvent[] {
  if (action?.status !== 'done') return [];
  const { id, uuid } = action;
  const refusal = { code, message };
  return [
    newEvent('drover.action.settled', id, {
      actor: 'controller',
      id,
      status: 'failed',
      uuid,
      refusal,
    }),
  ];
}
