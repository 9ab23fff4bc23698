import {
  agentOfferProblem,
  asksFirst,
  bidHistoryAt,
  bootGb,
  budgetAfterStops,
  budgetOf,
  budgetProblem,
  gpusLeftToFeed,
  hardwareKey,
  instancesWhere,
  isBid,
  isBooting,
  isHeld,
  isLive,
  isSuccessor,
  launchesLeft,
  leavesAt,
  mayBeBilling,
  needsAnotherMachine,
  objectiveS,
  outsideProvers,
  overchargeOf,
  proofGb,
  rated,
  rejection,
  REJECTION_LASTS,
  sum,
  takeBackProblem,
  type Action,
  type Demand,
  type Fleet,
  type Instance,
  type MachineResult,
  type Offer,
  type RateHistory,
  type Settings,
} from '@drover/fleet';
import type { Memory } from '../memory';
import { describeBid, withBid } from './bids';
import {
  NEW_BID,
  type Budget,
  type Measured,
  type Observation,
  type PlannerDemand,
  type PlannerInstance,
} from './observation';
import {
  awaitedLaunches,
  isMarketReadable,
  knownDemand,
  launchBlock,
  type Situation,
} from './situation';

export interface PlanRequest extends Situation {
  /** Pass null first. When the plan `wants_offers`, search and ask again with the same memory. */
  offers: readonly Offer[] | null;
  memory: Memory | null;
}

/** Leaves out whatever the controller would refuse. */
export function observe({ offers, memory, ...situation }: PlanRequest): Observation {
  const { now, fleet } = situation;
  const live = instancesWhere(fleet, (one) => isLive(one) && !isSuccessor(fleet, one)).map(
    (instance) => describe(instance, situation),
  );
  const candidates = offers && oneRecordEach(fleet, rentable(situation, offers));
  const demand = knownDemand(situation);
  const launch_block = launchBlock(situation);
  return {
    now,
    settings: { ...withTraffic(fleet.settings), wait_slo_s: objectiveS(fleet, situation.demand) },
    demand: demand && plannerDemand(fleet, demand),
    market_readable: isMarketReadable(situation),
    instances: [...live, ...awaitedLaunches(fleet).map((action) => asBooting(action, situation))],
    budget: { ...budgetLeft(situation, live), ...(launch_block !== null && { launches: 0 }) },
    launch_block,
    rejected_launches: rejectedLaunches(situation),
    offers: candidates?.map((offer) => withBid(fleet, withOvercharge(fleet, offer))) ?? null,
    priced_out: offers && candidates?.length === 0 ? pricedOut(situation, offers) : undefined,
    bid_history: bidHistoryAt(fleet.bid_history, now),
    measured: measuredFor(fleet, candidates ?? []),
    memory,
  };
}

export const plannerDemand = (fleet: Fleet, demand: Demand): PlannerDemand => ({
  ...demand,
  needs_machine: needsAnotherMachine(fleet, demand),
  outside: outsideProvers(fleet, demand).map(({ completed, running }) => ({
    rate: completed,
    idle: running + demand.pending === 0,
  })),
});

/** The offers that the agent may rent, each taken by itself. */
export const rentable = ({ fleet, now }: Situation, offers: readonly Offer[]): Offer[] =>
  offers.filter(
    (offer) =>
      !budgetProblem(fleet, atCheapest(fleet, offer), now) && !agentOfferProblem(fleet, offer, now),
  );

const atCheapest = (fleet: Fleet, offer: Offer): Offer => ({
  ...offer,
  dph_total: withBid(fleet, offer).as_bid?.dph ?? offer.dph_total,
});

/** How the caps refuse the cheapest offer that suits, if they do. */
export function pricedOut({ fleet, now }: Situation, offers: readonly Offer[]): string | undefined {
  const [cheapest] = offers
    .filter((offer) => !agentOfferProblem(fleet, offer, now))
    .map((offer) => atCheapest(fleet, offer))
    .sort((a, b) => a.dph_total - b.dph_total);
  return cheapest && budgetProblem(fleet, cheapest, now)?.refusal.message;
}

export function withOvercharge(
  { machines }: Records,
  offer: Offer,
): Offer & { overcharge?: number } {
  const overcharge = overchargeOf(machines.get(String(offer.machine_id)));
  return overcharge > 1 ? { ...offer, overcharge } : offer;
}

/** The planner takes one record for each machine, and a record holds for one GPU count only. */
function oneRecordEach(fleet: Fleet, offers: Offer[]): Offer[] {
  const measured = offers.filter((offer) => recordOf(fleet, offer));
  const sizes = new Map(measured.map((offer) => [offer.machine_id, hardwareKey(offer)]));
  return offers.filter(
    (offer) => (sizes.get(offer.machine_id) ?? hardwareKey(offer)) === hardwareKey(offer),
  );
}

function describe(instance: Instance, { fleet, observed, now }: Situation): PlannerInstance {
  const { uuid, machine_id, state } = instance;
  const { rate, proven } = rated(fleet, instance);
  const frozen = fleet.frozen !== null;
  const spared = rejection(fleet, now, (old) => old.kind === 'stop' && old.uuid === uuid) !== null;
  const worker: PlannerInstance = {
    uuid,
    state: state === 'running' || state === 'draining' ? state : 'booting',
    machine_id,
    rate,
    proven,
    dph: mayBeBilling(instance) ? instance.dph : 0,
    overcharge: overchargeOf(fleet.machines.get(String(machine_id))),
    traffic_usd: instance.launch?.traffic_usd,
    since: isBooting(instance) ? instance.created_at : instance.entered_at,
    idle_since: observed.worker_health[uuid]?.idle_since ?? null,
    leaves_at: leavesAt(fleet, instance, now),
    held: frozen || spared || isHeld(instance, now),
    can_take_back: !frozen && !takeBackProblem(fleet, instance, { now }),
  };
  return isBid(instance) ? Object.assign(worker, describeBid(fleet, instance, now)) : worker;
}

/** Its boot cannot begin before it is approved, and there is nothing to stop yet. */
const asBooting = (action: Action, { now }: Situation): PlannerInstance => ({
  uuid: `action-${action.id}`,
  state: 'booting',
  machine_id: action.machine_id,
  rate: action.expected_rate ?? 0,
  dph: action.dph ?? 0,
  since: now,
  idle_since: null,
  held: true,
  can_take_back: false,
  awaits_approval: true,
  bid: action.bid === undefined ? undefined : NEW_BID,
});

function budgetLeft(situation: Situation, live: PlannerInstance[]): Budget {
  const { fleet, now } = situation;
  const [present, afterStops] = [budgetOf(fleet, now), budgetAfterStops(fleet, now)];
  const awaited = awaitedLaunches(fleet);
  const asked = sum(awaited.map((action) => action.dph ?? 0));
  const { allowance } = present;
  const instances = reserve(present.instances_left, awaited.length);
  const allowed = Math.min(launchesLeft(fleet, now), fleet.launches.suspension ? 1 : Infinity);
  const draining = live.filter(({ state }) => state === 'draining');
  return {
    dph: reserve(present.dph_left, asked),
    cap: present.tightest,
    ...(allowance && { allowance: { dph: allowance.dph_left - asked, hours: allowance.hours } }),
    instances,
    launches: reserve(allowed, awaited.length),
    bids:
      fleet.settings.bids === 'auto' ? launchesLeft(fleet, now, { bid: 1 }) - awaited.length : 0,
    gpus: gpusLeftToFeed(fleet, situation.demand, awaited.length),
    // The planner counts the draining ones itself. With this, it sees the controller's breach.
    ending: {
      dph: afterStops.dph_left - present.dph_left - sum(draining.map((worker) => worker.dph)),
      instances: afterStops.instances_left - present.instances_left - draining.length,
    },
  };
}

/** What awaits approval uses up room, but never puts the fleet over a cap. */
const reserve = (left: number, asked: number): number => Math.max(Math.min(left, 0), left - asked);

function rejectedLaunches({ fleet, now }: Situation): number {
  return fleet.actions
    .filter(({ kind, status }) => kind === 'launch' && status === 'rejected')
    .filter(
      (action) => now - (action.settled_at ?? now) < REJECTION_LASTS && asksFirst(fleet, action),
    ).length;
}

/** A `Fleet` is one. The read model makes another. */
export type Records = Pick<RateHistory, 'machines' | 'models'> & {
  settings: Settings;
};

export const withTraffic = (settings: Settings) => ({
  ...settings,
  params_gb: bootGb(settings),
  proof_gb: proofGb(settings),
});

const recordOf = ({ machines }: Records, offer: Offer): MachineResult | undefined =>
  machines.get(String(offer.machine_id))?.results[hardwareKey(offer)];

/** What has been measured of these offers' machines, and of every GPU model. */
export function measuredFor(records: Records, offers: readonly Offer[]): Measured {
  const known = offers.flatMap((offer) => {
    const record = recordOf(records, offer);
    return record ? [[offer.machine_id, record] as const] : [];
  });
  return { machines: Object.fromEntries(known), gpus: records.models };
}
