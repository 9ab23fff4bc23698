import type { PlanInput, PlannerInstance, PlannerSettings } from '../input';
import type { Memory } from '../memory';
import type { Plan } from '../output';
import { plan } from '../plan';
import { EPSILON, MINUTE, sum } from '../units';
import type { SimulatedFleet, Worker } from './fleet';
import type { Machine } from './market';
import { Records } from './records';
import type { Policy, View, World } from './replay';
import { MAX_WORKERS, minRate, PARAMS_GB, type Scenario } from './scenario';

export interface DroverOptions {
  /** Stands in for `plan`, to watch or degrade what it is given. */
  planner?: (input: PlanInput) => Plan;
  /** Rent the capacity that the planner asks for by this order, in place of its own choice. */
  prefer?: (a: Machine, b: Machine) => number;
}

const settingsOf = (scenario: Scenario): PlannerSettings => ({
  target_proofs_hr: 1e9,
  min_proofs_hr: 0,
  wait_slo_s: scenario.wait_slo_min * 60,
  scale_down_after_s: 900,
  min_rate: minRate(scenario),
  params_gb: PARAMS_GB,
  proof_gb: 0,
});

/** The production planner as a policy: each minute it is shown what the agent would show it. */
export function drover({ scenario, market }: World, options: DroverOptions = {}): Policy {
  const { planner = plan, prefer } = options;
  const settings = settingsOf(scenario);
  const measured = new Records();
  // Identical workers are given, like the rest of the model. A mixed market has to be learnt.
  if (!scenario.mixed_offers && market[0]) {
    measured.noteModel({ machine: market[0], outcome: 'running' });
  }
  const [arrivals, completions] = [lastHour(), lastHour()];
  const idleSince = new WeakMap<Worker, number>();
  let memory: Memory | null = null;
  let wantedOffers = false;

  const describe = (worker: Worker, minute: number): PlannerInstance => {
    const { machine, launched, ready } = worker;
    const booting = ready > minute;
    return {
      uuid: String(machine.id),
      state: booting ? 'booting' : 'running',
      machine_id: machine.machine_id,
      rate: booting ? measured.expectedRate(machine, settings.min_rate) : machine.truth.rate,
      dph: machine.dph_total,
      since: (booting ? launched + 1 : ready) * MINUTE,
      idle_since: idleSince.get(worker) ?? null,
      held: false,
      can_take_back: false,
    };
  };

  // Describing hundreds of workers is most of a minute's cost, and most minutes change none.
  let described = { changes: 0, working: 0, instances: [] as PlannerInstance[] };
  const describeAll = ({ minute, fleet, busy }: View): PlannerInstance[] => {
    const working = Math.ceil(busy - EPSILON);
    if (fleet.changes !== described.changes || working !== described.working) {
      fleet.running.forEach((worker, index) => {
        if (index < working) idleSince.delete(worker);
        else if (!idleSince.has(worker)) idleSince.set(worker, minute * MINUTE);
      });
      const instances = fleet.running.concat(fleet.booting).map((one) => describe(one, minute));
      described = { changes: fleet.changes, working, instances };
    }
    return described.instances;
  };

  const observe = (view: View): PlanInput => {
    const { minute, fleet, busy } = view;
    for (const boot of fleet.boots) {
      measured.noteModel(boot);
      if (scenario.mixed_offers) measured.noteMachine(boot);
    }
    return {
      now: (minute + 1) * MINUTE,
      settings,
      demand: {
        pending: view.queued,
        running: busy,
        arrivals_per_hr: arrivals(view.arrived),
        completions_per_hr: completions(view.served),
        oldest_wait_s: view.oldest_wait * 60,
        upcoming: [],
        capped: false,
      },
      market_readable: true,
      instances: describeAll(view),
      budget: { dph: 1e9, instances: MAX_WORKERS - fleet.size, launches: fleet.launchesLeft },
      offers: null,
      measured,
      memory,
    };
  };

  const rentByPreference = (fleet: SimulatedFleet, { launches }: Plan, order: Machine[]) => {
    let missing = sum(launches, (launch) => (launch.replaces ? 0 : launch.expected_rate));
    for (const machine of order) {
      if (missing <= EPSILON || fleet.size >= MAX_WORKERS || fleet.launchesLeft < 1) break;
      fleet.rent(machine);
      missing -= measured.expectedRate(machine, settings.min_rate);
    }
  };

  return (view) => {
    const { fleet } = view;
    const input = observe(view);
    // A fleet that wanted offers is likely to again, and offers that are not wanted change nothing.
    let offers = wantedOffers ? fleet.offers() : null;
    let proposal = planner({ ...input, offers });
    if (proposal.wants_offers && !offers) {
      offers = fleet.offers();
      proposal = planner({ ...input, offers });
    }
    [memory, wantedOffers] = [proposal.memory, proposal.wants_offers];
    const { launches, stops } = proposal;
    // A count is all that the model takes when workers are alike, so anyone can score it again.
    if (!scenario.mixed_offers) return fleet.size + launches.length - stops.length;

    const stopped = new Set(stops.map(({ uuid }) => Number(uuid)));
    for (const worker of stopped.size > 0 ? fleet.running.concat(fleet.booting) : []) {
      if (stopped.has(worker.machine.id)) fleet.release(worker);
    }
    if (!offers || launches.length === 0) return fleet.size;
    if (prefer) rentByPreference(fleet, proposal, offers.sort(prefer));
    else {
      const chosen = new Set(launches.map(({ offer_id }) => offer_id));
      for (const machine of offers) if (chosen.has(machine.id)) fleet.rent(machine);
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
