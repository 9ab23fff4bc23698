import { z } from 'zod';
import { stamp, type NewEvent } from './events';
import * as field from './model/fields';
import type { Quote } from './model/offer';
import { rfc3339, type Instant } from './model/time';
import type { Observed } from './observed';
import type { SettingKey } from './settings';
import { evolve } from './state/evolve';
import { awaitsConfirmation, isKnown, type Fleet } from './state/fleet';
import { isLive, type Instance } from './state/instance';

export interface Context {
  now: Instant;
  newId: () => string;
  observed: Observed;
  /** The marketplace's price, on the second try of a rule that asked for it. */
  quote?: Quote & { question?: NeedsQuote['needs_quote'] };
}

/** A cap may refuse by the name of its setting. */
export type RefusalCode =
  | Extract<SettingKey, `max_${string}`>
  | 'invalid'
  | 'not_found'
  | 'forbidden'
  | 'killed'
  | 'label_freed'
  | 'no_benchmark'
  | 'wrong_state'
  | 'unmanaged'
  | 'frozen'
  | 'key_reused'
  | 'name_taken'
  | 'no_image'
  | 'no_api_key'
  | 'no_public_url'
  | 'market_unreadable'
  | 'offer_gone'
  | 'offer_taken'
  | 'outside_filter'
  | 'contract_too_short'
  | 'unfit_offer'
  | 'price_rose'
  | 'bid_too_low'
  | 'bid_too_high'
  | 'bids_off'
  | 'banned_machine'
  | 'cooling_down'
  | 'target_reached'
  | 'cannot_feed'
  | 'rate_limited'
  | 'launches_suspended'
  | 'demand_stale'
  | 'rejected_recently'
  | 'held'
  | 'own_machine'
  | 'idle_first'
  | 'last_worker'
  | 'below_minimum'
  | 'too_many';

export interface Refusal {
  code: RefusalCode;
  message: string;
  /** When trying again could help, if that is known. */
  retry_at?: string;
}

export interface Accepted<Reply> {
  events: NewEvent[];
  reply: Reply;
}

/** A refusal can be worth recording too. */
export interface Refused {
  events: NewEvent[];
  refusal: Refusal;
}

/** Everything else allows the launch. Ask the marketplace, and decide again with its answer. */
export interface NeedsQuote {
  needs_quote: {
    offer_id: number;
    disk_gb: number;
    /** A person agreed to the price that a search gave, so that search cannot confirm it. */
    fresh: boolean;
    /** `Observed.kill_alls` before the wait. */
    kill_alls: number;
  };
}

export type Decision<Reply> = Accepted<Reply> | Refused | NeedsQuote;

export interface Rule<Schema extends z.ZodType, Reply> {
  schema: Schema;
  decide: (fleet: Fleet, command: z.output<Schema>, context: Context) => Decision<Reply>;
  /** What the controller learns from the command, given the fleet as the command found it. */
  observe?: (observed: Observed, command: z.output<Schema>, fleet: Fleet, now: Instant) => Observed;
}

export const rule = <Schema extends z.ZodType, Reply>(
  schema: Schema,
  decide: Rule<Schema, Reply>['decide'],
  observe?: Rule<Schema, Reply>['observe'],
): Rule<Schema, Reply> => ({ schema, decide, observe });

export const answer = <Reply>(reply: Reply, ...events: NewEvent[]): Accepted<Reply> => ({
  events,
  reply,
});

export const record = (...events: NewEvent[]): Accepted<null> => answer(null, ...events);

export const nothingNew = (): Accepted<null> => record();

export function refuse(code: RefusalCode, message: string, retryAt?: Instant): Refused {
  const retry = retryAt === undefined ? {} : { retry_at: rfc3339(retryAt) };
  return { events: [], refusal: { code, message, ...retry } };
}

export const after = (fleet: Fleet, events: NewEvent[], now: Instant): Fleet =>
  events.reduce((evolved, decided) => evolve(evolved, stamp(decided, now)), fleet);

/** Takes several steps, each on the fleet as the earlier ones leave it. */
export function inTurn(
  fleet: Fleet,
  now: Instant,
  steps: ((fleet: Fleet) => NewEvent[])[],
): NewEvent[] {
  const events: NewEvent[] = [];
  let current = fleet;
  for (const step of steps) {
    const decided = step(current);
    current = after(current, decided, now);
    events.push(...decided);
  }
  return events;
}

export const InstanceCommand = z.object({ uuid: field.uuid, reason: field.reason.optional() });

export const noSuchInstance = (uuid: string) =>
  refuse('not_found', `No instance has the uuid ${uuid}.`);

export function withLive<Reply>(
  fleet: Fleet,
  uuid: string,
  decide: (instance: Instance) => Decision<Reply>,
): Decision<Reply> {
  const instance = fleet.instances.get(uuid);
  if (instance && isLive(instance)) return decide(instance);
  return isKnown(fleet, uuid) ? refuse('killed', `${uuid} was killed.`) : noSuchInstance(uuid);
}

export const howToThaw = (fleet: Fleet): string =>
  awaitsConfirmation(fleet)
    ? 'Unfreeze in the dashboard, or `drover confirm`, first compares it with your vast.ai account.'
    : 'It thaws when workers can reach this Drover. Kill those that are truly dead.';

export const whileFrozen = (fleet: Fleet): Refused =>
  refuse(
    'frozen',
    `The fleet is frozen: ${fleet.frozen ?? 'it has no id yet'}. ${howToThaw(fleet)}`,
  );
