// What each of the agent's actions would do, and the rules that it must pass.
import { refuse, whileFrozen, type Context, type NeedsQuote, type Refused } from '../decision';
import { newEvent, type ActionRecord, type NewEvent } from '../events';
import { expectedRate, rateOf } from '../rates';
import type { Fleet } from '../state/fleet';
import { isLive, isOutbid, type Instance } from '../state/instance';
import { kill } from '../transitions';
import { bidChanged } from './bid-changes';
import { agentBidProblem, dphAtBid, raiseProblem } from './bid-prices';
import { draining, takeBackProblem, takenBack } from './drain';
import { heldProblem } from './holds';
import { considerLaunch, type Allowed, type LaunchRequest } from './launch';
import { launchPause } from './launch-rate';
import { agentOfferProblem } from './offers';
import { ELSEWHERE, leadsElsewhere } from './reachability';
import { rejection } from './rejections';
import { enoughCapacity, staleInputs } from './sizing';
import { stopProblem } from './stop-limits';

/** What the agent wants. `id` and `dph` are set once it is an action that awaits approval. */
export type Intent = Pick<ActionRecord, 'kind' | 'reason' | 'key' | 'run_id'> &
  Partial<
    Pick<
      ActionRecord,
      'id' | 'offer_id' | 'uuid' | 'machine_id' | 'dph' | 'bid' | 'unread_instruction'
    >
  >;

/** What carrying an intent out would take. */
export interface Effect {
  effects: NewEvent[];
  details: Partial<ActionRecord>;
}

/** Holds an intent against the money rules, whatever the mode. */
export function consider(
  fleet: Fleet,
  intent: Intent,
  context: Context,
): Effect | Refused | NeedsQuote {
  if (fleet.frozen) return whileFrozen(fleet);
  // The freeze follows in seconds, if it is so.
  if (leadsElsewhere(context.observed)) return refuse('frozen', `It seems that ${ELSEWHERE}.`);
  if (intent.kind === 'launch') return launch(fleet, intent, context);
  if (intent.kind === 'ban') return ban(fleet, intent);

  const instance = fleet.instances.get(intent.uuid ?? '');
  if (!instance || !isLive(instance)) {
    return refuse('not_found', `No live instance has the uuid ${intent.uuid ?? ''}.`);
  }
  const onInstance = { stop, take_back: takeBack, raise_bid: raiseBid }[intent.kind];
  return onInstance(fleet, instance, intent, context);
}

function launch(fleet: Fleet, intent: Intent, context: Context): Effect | Refused | NeedsQuote {
  const unwanted = staleInputs(fleet, context) ?? enoughCapacity(fleet, intent, context);
  if (unwanted) return unwanted;

  const spare = fleet.instances.find((one) => !takeBackProblem(fleet, one, context));
  if (spare) return takeBack(fleet, spare, intent, context);

  const { reason, key, run_id, bid, dph: max_dph } = intent;
  const request = {
    offer_id: intent.offer_id ?? 0,
    reason,
    key,
    run_id,
    bid,
    max_dph: max_dph ?? undefined,
  };
  const considered = considerAgentLaunch(fleet, request, context);
  if (!('launching' in considered)) return considered;
  const { uuid, offer, dph, launching } = considered;
  const { machine_id, gpu_name } = offer;
  const details = { uuid, machine_id, gpu_name, dph, expected_rate: expectedRate(fleet, offer) };
  return { effects: [launching], details };
}

/** The rules for an offer that no person has chosen. */
export function considerAgentLaunch(
  fleet: Fleet,
  request: Omit<LaunchRequest, 'disk_gb' | 'min_rate' | 'actor'>,
  context: Context,
): Allowed | Refused | NeedsQuote {
  const { now } = context;
  const { disk_gb, min_rate } = fleet.settings;
  const { offer_id, bid } = request;
  const considered =
    launchPause(fleet, now, request) ??
    considerLaunch(fleet, { ...request, disk_gb, min_rate, actor: 'agent' }, context);
  if (!('launching' in considered)) return considered;

  const { offer, in_filter } = considered;
  if (!in_filter) return refuse('outside_filter', `Offer ${offer_id} does not meet offer_filter.`);
  return (
    (bid === undefined ? null : agentBidProblem(fleet, bid, offer)) ??
    agentOfferProblem(fleet, offer, now) ??
    considered
  );
}

function takeBack(
  fleet: Fleet,
  instance: Instance,
  intent: Intent,
  context: Context,
): Effect | Refused {
  return (
    takeBackProblem(fleet, instance, context) ??
    staleInputs(fleet, context) ??
    enoughCapacity(fleet, intent, context) ?? {
      effects: [takenBack(instance, 'agent', intent.reason)],
      details: { ...detailsOf(fleet, instance), kind: 'take_back', offer_id: null, bid: undefined },
    }
  );
}

function raiseBid(
  fleet: Fleet,
  instance: Instance,
  intent: Intent,
  context: Context,
): Effect | Refused {
  const { now } = context;
  const { bid = 0, reason } = intent;
  const outcome =
    raiseProblem(fleet, instance, bid) ??
    heldProblem(instance, now) ??
    rejection(fleet, now, (old) => old.kind === 'raise_bid' && old.uuid === instance.uuid) ??
    staleInputs(fleet, context) ??
    enoughCapacity(fleet, intent, context) ??
    bidChanged(fleet, instance, { actor: 'agent', bid, reason }, now);
  if ('refusal' in outcome) return outcome;
  const details = { ...detailsOf(fleet, instance), dph: dphAtBid(instance, bid) };
  return { effects: outcome.events, details };
}

function stop(
  fleet: Fleet,
  instance: Instance,
  { reason }: Intent,
  context: Context,
): Effect | Refused {
  if (instance.state === 'draining') return refuse('wrong_state', 'It is draining already.');
  const refused =
    rejection(fleet, context.now, (old) => old.kind === 'stop' && old.uuid === instance.uuid) ??
    stopProblem(fleet, instance, context);
  if (refused) return refused;
  const effects =
    instance.state === 'running' && !isOutbid(instance)
      ? [draining(instance, 'agent', reason)]
      : kill(fleet, instance, { actor: 'agent', cause: 'scaled_down', reason }, context);
  return { effects, details: detailsOf(fleet, instance) };
}

function ban(fleet: Fleet, intent: Intent): Effect | Refused {
  const machine_id = String(intent.machine_id);
  // The agent's ban is the weaker one, so it must not replace a person's.
  if (fleet.machines.get(machine_id)?.ban) {
    return refuse('banned_machine', `Machine ${machine_id} is banned already.`);
  }
  const data = { actor: 'agent', machine_id, reason: intent.reason } as const;
  return { effects: [newEvent('drover.machine.banned', machine_id, data)], details: {} };
}

function detailsOf(fleet: Fleet, instance: Instance): Partial<ActionRecord> {
  const { uuid, machine_id, gpu_name, dph } = instance;
  return { uuid, machine_id, gpu_name, dph, expected_rate: rateOf(fleet, instance) };
}
