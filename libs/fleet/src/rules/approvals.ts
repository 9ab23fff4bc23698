// The mode decides whether an agent's action is done, waits for a person, or is only recorded.
import { z } from 'zod';
import { answer, refuse, rule, type Context, type Decision, type RefusalCode } from '../decision';
import { newEvent, type ActionRecord, type ActionStatus, type NewEvent } from '../events';
import * as field from '../model/fields';
import type { Actor } from '../model/lifecycle';
import { SECOND } from '../model/time';
import { freshDemand } from '../observed';
import { capacityOf, rateOf } from '../rates';
import type { Fleet } from '../state/fleet';
import { isOutbid, mayBeBilling, type Instance } from '../state/instance';
import type { Action } from '../state/messages';
import { consider, type Intent } from './agent';
import { problem, type AlertCheck } from './alerts';
import { budgetAfterStops } from './budget';
import { lastingCapacity } from './contracts';

export type Receipt = Pick<ActionRecord, 'id' | 'kind' | 'status' | 'uuid'>;

const Why = z.object({
  reason: field.reason,
  key: field.key,
  run_id: z.string().max(64).nullable().default(null),
});
const OnInstance = Why.extend({ uuid: field.uuid });
const Spending = Why.extend({ unread_instruction: field.id.optional() });
const ById = z.object({ id: field.id });

export const launch = rule(
  Spending.extend({ offer_id: field.id, bid: z.number().optional() }),
  (fleet, command, context) => act(fleet, { kind: 'launch', ...command }, context),
);
export const raiseBid = rule(
  Spending.extend({ uuid: field.uuid, bid: z.number() }),
  (fleet, command, context) => act(fleet, { kind: 'raise_bid', ...command }, context),
);
export const stop = rule(OnInstance, (fleet, command, context) =>
  act(fleet, { kind: 'stop', ...command }, context),
);
export const takeBack = rule(OnInstance, (fleet, command, context) =>
  act(fleet, { kind: 'take_back', ...command }, context),
);
export const ban = rule(Why.extend({ machine_id: field.id }), (fleet, command, context) =>
  act(fleet, { kind: 'ban', ...command }, context),
);

/** Does, queues or only records what the agent asks for, as the mode says. */
function act(fleet: Fleet, intent: Intent, context: Context): Decision<Receipt> {
  const { actions, last_id } = fleet;
  const previous = actions.findLast((old) => isSame(old, intent));
  const repeated = actions.find(({ key }) => key === intent.key);
  if (repeated) return resultOf(repeated);
  if (previous?.status === 'pending') return resultOf(previous);

  const blank = { uuid: null, offer_id: null, machine_id: null, gpu_name: null, dph: null };
  const draft = { ...blank, expected_rate: null, refusal: null, ...intent };
  const recorded = (action: Omit<ActionRecord, 'id' | 'actor'>, ...effects: NewEvent[]) => {
    const data = { ...action, id: last_id.action + 1, actor: 'agent' as const };
    return resultOf(data, ...effects, newEvent('drover.action.recorded', data.id, data));
  };

  // A crash came between the launch and its record.
  const launched = fleet.launches.by_key.get(intent.key);
  if (launched) return recorded({ ...draft, status: 'done', uuid: launched.uuid });

  const considered = consider(fleet, intent, context);
  if ('needs_quote' in considered) return considered;
  if ('refusal' in considered) {
    const { code, message } = considered.refusal;
    if (previous?.refusal?.code === code || code === 'rejected_recently') return considered;
    const { events } = recorded({ ...draft, status: 'refused', refusal: { code, message } });
    return { ...considered, events };
  }

  const action = { ...draft, ...considered.details };
  const status = statusOf(fleet, action);
  if (status === 'done') return recorded({ ...action, status }, ...considered.effects);
  const proposed = actions.findLast((old) => isSame(old, action));
  if (proposed?.status === status) return resultOf(proposed);
  const uuid = action.kind === 'launch' ? null : action.uuid;
  const precondition = status === 'pending' ? preconditionOf(fleet, action, context) : undefined;
  return recorded({ ...action, status, uuid, ...(precondition && { ground: precondition }) });
}

function statusOf(fleet: Fleet, action: Pick<Intent, 'kind' | 'unread_instruction'>): ActionStatus {
  if (fleet.settings.mode === 'observe') return 'proposed';
  return asksFirst(fleet, action) ? 'pending' : 'done';
}

export const asksFirst = (
  fleet: Fleet,
  action: Pick<Intent, 'kind' | 'unread_instruction'>,
): boolean =>
  (action.kind === 'launch' || action.kind === 'raise_bid' || action.kind === 'stop') &&
  (fleet.settings.mode === 'approve' || instructionUnreadBy(fleet, action) !== undefined);

/** It may forbid this very action, so while it stands, a person has to read it instead. */
const instructionUnreadBy = (fleet: Fleet, action: Pick<Intent, 'unread_instruction'>) =>
  fleet.instructions.find(({ id }) => id === action.unread_instruction);

function isSame(action: ActionRecord, intent: Intent): boolean {
  if (action.kind !== intent.kind) return false;
  if (intent.kind === 'launch') return action.offer_id === intent.offer_id;
  return intent.kind === 'ban'
    ? action.machine_id === intent.machine_id
    : action.uuid === intent.uuid;
}

function resultOf({ id, kind, status, uuid, refusal }: ActionRecord, ...events: NewEvent[]) {
  return refusal
    ? { ...refuse(refusal.code as RefusalCode, refusal.message), events }
    : answer<Receipt>({ id, kind, status, uuid }, ...events);
}

function settled(action: Action, actor: Actor, outcome: Partial<Action>, ...effects: NewEvent[]) {
  const { id, status, uuid, refusal } = { ...action, ...outcome };
  const data = { actor, id, status, uuid, refusal };
  return resultOf(
    { ...action, ...outcome },
    ...effects,
    newEvent('drover.action.settled', id, data),
  );
}

export const approve = rule(ById, (fleet, { id }, context) =>
  withPending(fleet, id, 'done', (action) => {
    const launched = fleet.launches.by_key.get(action.key);
    if (launched) return settled(action, 'operator', { status: 'done', uuid: launched.uuid });
    const lapsed = lapse(fleet, action, context);
    if (lapsed) {
      const { events } = settled(action, 'controller', lapsed);
      return { ...notPending(id, lapsed), events };
    }

    const considered = consider(fleet, action, context);
    if ('needs_quote' in considered) return considered;
    if ('effects' in considered) {
      const outcome = { status: 'done', uuid: considered.details.uuid ?? null } as const;
      return settled(action, 'operator', outcome, ...considered.effects);
    }
    const { code, message } = considered.refusal;
    return settled(action, 'operator', { status: 'refused', refusal: { code, message } });
  }),
);

export const reject = rule(ById, (fleet, { id }) =>
  withPending(fleet, id, 'rejected', (action) =>
    settled(action, 'operator', { status: 'rejected' }),
  ),
);

function withPending(
  fleet: Fleet,
  id: number,
  wanted: ActionStatus,
  decide: (action: Action) => Decision<Receipt>,
): Decision<Receipt> {
  if (id > fleet.last_id.action) return refuse('not_found', `There is no action ${id}.`);
  const action = fleet.actions.find((one) => one.id === id);
  if (action?.status === 'pending') return decide(action);
  if (action?.status === wanted) return resultOf(action);
  return notPending(id, action);
}

function notPending(id: number, { status, refusal }: Partial<Action> = {}) {
  const why = refusal ? `: ${refusal.message}` : '.';
  return refuse('wrong_state', `Action ${id} is ${status ?? 'settled'}, not pending${why}`);
}

/** How a pending action ends with no answer, or null while it may wait for one. */
function lapse(fleet: Fleet, action: Action, context: Context): Partial<Action> | null {
  const isLate = context.now - action.created_at >= fleet.settings.approval_timeout_s * SECOND;
  if (isLate || statusOf(fleet, action) !== 'pending') return { status: 'expired' };
  const message = lostPrecondition(fleet, action, context);
  return message ? { status: 'withdrawn', refusal: { code: 'reason_gone', message } } : null;
}

/** Refusals that say that an action is no longer called for, and not only that it has to wait. */
const LASTING: RefusalCode[] = [
  'not_found',
  'wrong_state',
  'held',
  'last_worker',
  'below_minimum',
  'target_reached',
  'offer_taken',
  'bid_too_low',
  'bids_off',
];

function overtaken(fleet: Fleet, action: Action, context: Context): Partial<Action> | null {
  const considered = consider(fleet, action, context);
  if (!('refusal' in considered)) return null;
  const { code, message } = considered.refusal;
  return LASTING.includes(code) ? { status: 'withdrawn', refusal: { code, message } } : null;
}

export const expireApprovals = (fleet: Fleet, context: Context): NewEvent[] =>
  fleet.actions
    .filter(({ status }) => status === 'pending')
    .flatMap((action) => {
      const launched = fleet.launches.by_key.get(action.key);
      // A crash came between the approved launch and its record.
      const outcome = launched
        ? ({ status: 'done', uuid: launched.uuid } as const)
        : (lapse(fleet, action, context) ?? overtaken(fleet, action, context));
      return outcome ? settled(action, 'controller', outcome).events : [];
    });

/** Events store it as `ground`. */
type Precondition = NonNullable<ActionRecord['ground']>;
type Proposal = Pick<ActionRecord, 'kind' | 'uuid' | 'ground'>;

/** Null where the controller cannot tell at present. */
type Test = (fleet: Fleet, instance: Instance | undefined, context: Context) => boolean | null;

const overCap: Test = (fleet, instance, { now }) =>
  instance !== undefined && mayBeBilling(instance) && budgetAfterStops(fleet, now).breach !== null;

const surplus: Test = (fleet, instance, { observed, now }) => {
  const demand = freshDemand(observed, fleet.settings, now);
  if (instance && isOutbid(instance)) return true;
  if (!instance || !demand) return null;
  const { target_proofs_hr, min_proofs_hr } = fleet.settings;
  const { projected_proofs_hr } = capacityOf(fleet, fleet.instances.values());
  const left = projected_proofs_hr - rateOf(fleet, instance);
  if (demand.pending === 0 || left >= Math.max(target_proofs_hr, min_proofs_hr)) return true;
  if (instance.state !== 'running') return false;
  const health = observed.worker_health.get(instance.uuid);
  return health ? health.idle_since !== null : null;
};

const shortage: Test = (fleet, _, { observed, now }) => {
  if (lastingCapacity(fleet, now) < fleet.settings.min_proofs_hr) return true;
  const demand = freshDemand(observed, fleet.settings, now);
  return demand && (demand.pending > 0 || demand.upcoming.length > 0);
};

const PRECONDITIONS: Record<Precondition, { holds: Test; gone: string }> = {
  over_cap: { holds: overCap, gone: 'The fleet is no longer over a cap.' },
  surplus: { holds: surplus, gone: 'The worker is needed again.' },
  shortage: { holds: shortage, gone: 'No work waits any longer, and min_proofs_hr is met.' },
};

const holds = (name: Precondition, fleet: Fleet, { uuid }: Proposal, context: Context) =>
  PRECONDITIONS[name].holds(fleet, fleet.instances.get(uuid ?? ''), context);

/** The agent's reason is free text. This is what the controller can check of it. */
function preconditionOf(
  fleet: Fleet,
  action: Proposal,
  context: Context,
): Precondition | undefined {
  const possible: Precondition[] = action.kind === 'stop' ? ['over_cap', 'surplus'] : ['shortage'];
  return possible.find((name) => holds(name, fleet, action, context));
}

/** What has changed, if the proposal's precondition is known to have gone. */
const lostPrecondition = (fleet: Fleet, action: Proposal, context: Context): string | null =>
  action.ground && holds(action.ground, fleet, action, context) === false
    ? PRECONDITIONS[action.ground].gone
    : null;

export const unreadInstruction: AlertCheck = (fleet) => {
  const last = fleet.actions.findLast((one) => one.kind === 'launch' && !one.refusal);
  const waits = last?.status === 'pending' || last?.status === 'expired';
  const unread = waits && fleet.settings.mode !== 'observe' && instructionUnreadBy(fleet, last);
  if (!unread) return false;
  return problem(
    `No model can read instruction ${unread.id} (${JSON.stringify(unread.text.slice(0, 300))}), so ` +
      'launches wait for approval. See `drover actions`, or withdraw it.',
    { subjects: [String(unread.id)] },
  );
};
