import { Demand, expectedRate, MINUTE, rfc3339, sum } from '@drover/fleet';
import {
  EPSILON,
  plan,
  type Memory,
  type Plan,
  type PlanRequest,
  type Situation,
} from '@drover/planner';
import { SimulatedFleet } from '../model/fleet';
import type { Machine } from '../model/market';
import type { Policy, View, World } from '../model/replay';
import { MAX_WORKERS } from '../model/scenario';
import { FleetState } from './fleet-state';

export interface DroverOptions {
  /** Stands in for `plan`, to watch or degrade what it is given. */
  planner?: (request: PlanRequest) => Plan;
  /** Rent the capacity that the planner asks for by this order, in place of its own choice. */
  prefer?: (a: Machine, b: Machine) => number;
}

/** Identical offers are shown this many at first, and more only if the planner takes them all. */
const FIRST_SEARCH = 8;

/** The production planner as a policy: each minute it is shown what the agent would show it. */
export function drover({ scenario, market }: World, options: DroverOptions = {}): Policy {
  const { planner = plan, prefer } = options;
  const state = new FleetState(scenario);
  // Identical workers are given, like the rest of the model. A mixed market has to be learnt.
  if (!scenario.mixed_offers && market[0]) {
    const first = { machine: market[0], ready: 0, dies: 0 };
    for (const change of ['rented', 'running', 'released'] as const)
      state.record(change, first, -60);
  }
  const [arrivals, completions] = [lastHour(), lastHour()];
  let worker_health: Situation['observed']['worker_health'] = {};
  let memory: Memory | null = null;

  const situationIn = ({ minute, fleet, busy, ...queue }: View): Situation => {
    const now = (minute + 1) * MINUTE;
    const idle = fleet.running.slice(Math.ceil(busy - EPSILON)).map((one) => state.uuidOf(one));
    const idling = { idle_since: minute * MINUTE, heard_at: now, prover_up: true };
    worker_health = Object.fromEntries(idle.map((uuid) => [uuid, worker_health[uuid] ?? idling]));
    const demand: Demand = {
      observed_at: rfc3339(now),
      source: 'push',
      pending: queue.queued,
      running: busy,
      arrivals_per_hr: arrivals(queue.arrived),
      completions_per_hr: completions(queue.served),
      oldest_wait_s: queue.oldest_wait * 60,
      upcoming: [],
      capped: false,
    };
    const observed = { market: { status: 'readable', problem: null }, worker_health } as const;
    return { now, fleet: state.fleet, observed, demand };
  };

  const propose = (request: PlanRequest, fleet: SimulatedFleet): Plan => {
    let proposal = planner(request);
    if (!proposal.wants_offers) return proposal;
    if (scenario.mixed_offers) return planner({ ...request, offers: fleet.offers() });
    for (let count = FIRST_SEARCH; ; count *= 4) {
      proposal = planner({ ...request, offers: market.slice(0, count) });
      if (proposal.launches.length < count) return proposal;
    }
  };

  const rentByPreference = (fleet: SimulatedFleet, { launches }: Plan) => {
    let missing = sum(launches.map((launch) => (launch.replaces ? 0 : launch.expected_rate)));
    for (const machine of fleet.offers().sort(prefer)) {
      if (missing <= EPSILON || fleet.size >= MAX_WORKERS || fleet.launchesLeft < 1) break;
      missing -= expectedRate(state.fleet, machine);
      fleet.rent(machine);
    }
  };

  return (view) => {
    const { fleet } = view;
    fleet.onChange ??= state.record.bind(state);
    const proposal = propose({ ...situationIn(view), offers: null, memory }, fleet);
    const { launches, stops } = proposal;
    memory = proposal.memory;
    // A count is all that the model takes when workers are alike, so anyone can score it again.
    if (!scenario.mixed_offers) return fleet.size + launches.length - stops.length;

    const stopped = new Set(stops.map(({ uuid }) => uuid));
    for (const worker of stopped.size > 0 ? fleet.running.concat(fleet.booting) : []) {
      if (stopped.has(state.uuidOf(worker))) fleet.release(worker);
    }
    if (launches.length === 0) return fleet.size;
    if (prefer) rentByPreference(fleet, proposal);
    else {
      const chosen = new Set(launches.map(({ offer_id }) => offer_id));
      for (const machine of fleet.offers()) if (chosen.has(machine.id)) fleet.rent(machine);
    }
    return fleet.size;
  };
}

/** Takes each minute's count, and returns the total of the last sixty. */
function lastHour(): (count: number) => number {
  const counts: number[] = [];
  return (count) => {
    if (counts.push(count) > 60) counts.shift();
    return counts.reduce((total, each) => total + each);
  };
}
