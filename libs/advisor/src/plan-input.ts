import {
  budgetAfterStops,
  budgetOf,
  gpusLeftToFeed,
  hardwareKey,
  instancesWhere,
  isBooting,
  isHeld,
  isLive,
  launchesLeft,
  leavesAt,
  mayBeBilling,
  needsAnotherMachine,
  objectiveS,
  offerProblem,
  outsideProvers,
  priceProblem,
  rated,
  rejection,
  sum,
  takeBackProblem,
  type Action,
  type Demand,
  type Fleet,
  type Instance,
  type Offer,
} from '@drover/fleet';
import type { Budget, Memory, PlanInput, PlannerDemand, PlannerInstance } from '@drover/planner';
import { measuredFor, recordOf, withTraffic } from './estimate';
import { awaitedLaunches, isMarketReadable, knownDemand, launchBlock, type Scene } from './scene';

/** The scene as the planner takes it, without anything that the controller would refuse. */
export function planInput(
  scene: Scene,
  offers: readonly Offer[] | null,
  memory: Memory | null,
): PlanInput {
  const { now, fleet } = scene;
  const live = instancesWhere(fleet, isLive).map((instance) => describe(instance, scene));
  const candidates = offers && oneRecordEach(fleet, rentable(scene, offers));
  const demand = knownDemand(scene);
  return {
    now,
    settings: { ...withTraffic(fleet.settings), wait_slo_s: objectiveS(fleet, scene.demand) },
    demand: demand && plannerDemand(fleet, demand),
    market_readable: isMarketReadable(scene),
    instances: [...live, ...awaitedLaunches(fleet).map((action) => asBooting(action, scene))],
    budget: budgetLeft(scene, live),
    offers: candidates,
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
export const rentable = ({ fleet, now }: Scene, offers: readonly Offer[]): Offer[] =>
  offers.filter((offer) => !priceProblem(fleet, offer, now) && !offerProblem(fleet, offer, now));

/** The planner takes one record for each machine, and a record holds for one GPU count only. */
function oneRecordEach(fleet: Fleet, offers: Offer[]): Offer[] {
  const measured = offers.filter((offer) => recordOf(fleet, offer));
  const sizes = new Map(measured.map((offer) => [offer.machine_id, hardwareKey(offer)]));
  return offers.filter(
    (offer) => (sizes.get(offer.machine_id) ?? hardwareKey(offer)) === hardwareKey(offer),
  );
}

function describe(instance: Instance, { fleet, watch, now }: Scene): PlannerInstance {
  const { uuid, machine_id, state } = instance;
  const frozen = fleet.frozen !== null;
  const spared = rejection(fleet, now, (old) => old.kind === 'stop' && old.uuid === uuid) !== null;
  return {
    uuid,
    state: state === 'running' || state === 'draining' ? state : 'booting',
    machine_id,
    ...rated(fleet, instance),
    dph: mayBeBilling(instance) ? instance.dph : 0,
    since: isBooting(instance) ? instance.created_at : instance.entered_at,
    idle_since: watch.pulses[uuid]?.idle_since ?? null,
    leaves_at: leavesAt(fleet, instance, now),
    held: frozen || spared || isHeld(instance, now),
    can_take_back: !frozen && !takeBackProblem(fleet, instance, { now }),
  };
}

/** Its boot cannot begin before it is approved, and there is nothing to stop yet. */
const asBooting = (action: Action, { now }: Scene): PlannerInstance => ({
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
});

function budgetLeft(scene: Scene, live: PlannerInstance[]): Budget {
  const { fleet, now } = scene;
  const [present, afterStops] = [budgetOf(fleet, now), budgetAfterStops(fleet, now)];
  const awaited = awaitedLaunches(fleet);
  const dph = reserve(present.dph_left, sum(awaited.map((action) => action.dph ?? 0)));
  const instances = reserve(present.instances_left, awaited.length);
  const allowed = Math.min(launchesLeft(fleet, now), fleet.launches.suspension ? 1 : Infinity);
  const draining = live.filter(({ state }) => state === 'draining');
  return {
    dph,
    instances,
    launches: launchBlock(scene) === null ? reserve(allowed, awaited.length) : 0,
    gpus: gpusLeftToFeed(fleet, scene.demand, awaited.length),
    // The planner counts the draining ones itself. With this, it sees the controller's breach.
    ending: {
      dph: afterStops.dph_left - present.dph_left - sum(draining.map((worker) => worker.dph)),
      instances: afterStops.instances_left - present.instances_left - draining.length,
    },
  };
}

/** What awaits approval uses up room, but never puts the fleet over a cap. */
const reserve = (left: number, asked: number): number => Math.max(Math.min(left, 0), left - asked);
