import {
  DEFAULT_SETTINGS,
  Demand,
  expectedRate,
  launchesLeft,
  MINUTE,
  rfc3339,
  sum,
} from '@drover/fleet';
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
import { newWorker } from '../model/worker';
import { FleetState, newMachineId, numberOf, uuidOf } from './fleet-state';

export interface DroverOptions {
  /** Stands in for `plan`, to watch or degrade what it is given. */
  planner?: (request: PlanRequest) => Plan;
  /** Rent the capacity that the planner asks for by this order, in place of its own choice. */
  prefer?: (a: Machine, b: Machine) => number;
}

type Launch = Plan['launches'][number];
type Health = Situation['observed']['worker_health'][string];

/** Identical offers are shown this many at first, and more only if the planner takes them all. */
const FIRST_SEARCH = 8;

/** The production planner as a policy: each minute it is shown what the agent would show it. */
export function drover({ scenario, market }: World, options: DroverOptions = {}): Policy {
  const { planner = plan, prefer } = options;
  const state = new FleetState(scenario);
  // Identical workers are given, like the rest of the model. A mixed market has to be learnt.
  if (!scenario.mixed_offers && market[0]) {
    const first = newWorker(-1, 'on_demand', market[0], 0, scenario);
    for (const change of ['rented', 'running', 'released'] as const)
      state.record(change, first, -60);
  }
  const [arrivals, completions] = [lastHour(), lastHour()];
  let worker_health: Record<string, Health> = {};
  let memory: Memory | null = null;

  const situationIn = ({ minute, fleet, busy, ...queue }: View): Situation => {
    const now = (minute + 1) * MINUTE;
    const idle = fleet.running.slice(Math.ceil(busy - EPSILON)).map(uuidOf);
    const idling = { idle_since: minute * MINUTE, heard_at: now, prover_up: true };
    const healthOf = (last?: Health) => (last?.prover_up ? last : idling);
    worker_health = Object.fromEntries(idle.map((uuid) => [uuid, healthOf(worker_health[uuid])]));
    for (const worker of fleet.booting) {
      if (!worker.booted) continue;
      worker_health[uuidOf(worker)] = { idle_since: null, heard_at: now, prover_up: false };
    }
    const demand: Demand = {
      observed_at: rfc3339(now),
      source: 'push',
      pending: queue.queued,
      running: busy,
      arrivals_per_hr: arrivals(queue.arrived),
      completions_per_hr: completions(queue.served),
      oldest_wait_s: queue.oldest_wait * 60,
      upcoming: scenario.notice_min > 0 ? noticeOf(queue.upcoming()) : [],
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
      const offers = market
        .slice(0, count)
        .map((offer, at) => ({ ...offer, machine_id: newMachineId(fleet.workers.length + at) }));
      proposal = planner({ ...request, offers });
      if (proposal.launches.length < count || count >= market.length) return proposal;
    }
  };

  /** The controller refuses a launch that is over the limit, or that its guard holds back. */
  const rent = ({ fleet, minute }: View, { bid }: Partial<Launch> = {}, machine?: Machine) =>
    fleet.size < MAX_WORKERS &&
    launchesLeft(state.fleet, (minute + 1) * MINUTE, { bid }) > 0 &&
    fleet.rent(bid === undefined ? 'on_demand' : 'bid', machine);

  const rentByPreference = (view: View, launches: Launch[]) => {
    let missing = sum(launches.map((launch) => (launch.replaces ? 0 : launch.expected_rate)));
    for (const [at, machine] of view.fleet.offers().sort(prefer).entries()) {
      const rate = expectedRate(state.fleet, machine);
      if (missing <= EPSILON || !rent(view, launches[at % launches.length], machine)) break;
      missing -= rate;
    }
  };

  const carryOut = (view: View, { launches, stops }: Plan) => {
    const { fleet } = view;
    for (const { uuid } of stops) {
      const worker = fleet.workers[numberOf(uuid)];
      if (worker?.ended === null) fleet.release(worker);
    }
    if (prefer && launches.length > 0) rentByPreference(view, launches);
    else {
      for (const launch of launches.toSorted((a, b) => a.offer_id - b.offer_id)) {
        rent(view, launch, scenario.mixed_offers ? market[launch.offer_id] : undefined);
      }
    }
  };

  return (view) => {
    const { fleet, minute } = view;
    fleet.onChange ??= state.record.bind(state);
    endLongOutbid(fleet, minute);
    const proposal = propose({ ...situationIn(view), offers: null, memory }, fleet);
    memory = proposal.memory;
    // A count is all that the model takes when workers are alike, so anyone can score it again.
    if (!scenario.mixed_offers && scenario.bid_dph === null) {
      const allowed = launchesLeft(state.fleet, (minute + 1) * MINUTE);
      return fleet.size + Math.min(allowed, proposal.launches.length) - proposal.stops.length;
    }
    carryOut(view, proposal);
    return fleet.size;
  };
}

/** As the controller does, whatever the plan. */
function endLongOutbid(fleet: SimulatedFleet, minute: number): void {
  const latest = minute + 1 - DEFAULT_SETTINGS.outbid_timeout_s / 60;
  const due = fleet.stopped.filter(({ outbid }) => (outbid.at(-1)?.[0] ?? minute) <= latest);
  for (const worker of due) fleet.release(worker);
}

/** As Curio's pipeline is read: by the minute due, rounded up, and only minutes with proofs. */
function noticeOf(arrivals: Float64Array): Demand['upcoming'] {
  const upcoming: Demand['upcoming'] = [];
  arrivals.forEach((count, at) => {
    if (count > 0) upcoming.push({ in_s: 60 * (at + 1), count });
  });
  return upcoming;
}

/** Takes each minute's count, and returns the total of the last sixty. */
function lastHour(): (count: number) => number {
  const counts: number[] = [];
  return (count) => {
    if (counts.push(count) > 60) counts.shift();
    return counts.reduce((total, each) => total + each);
  };
}
