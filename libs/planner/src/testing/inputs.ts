import { HOUR, NO_BIDS, SECOND, type BidHistory, type TrackRecord } from '@drover/fleet';
import type { Plan } from '../explain';
import type {
  Observation,
  PlannerDemand,
  PlannerInstance,
  PlannerOffer,
} from '../observe/observation';
import { planFor } from '../plan';

export const NOW = Date.UTC(2026, 0, 10);

export const record = (figures: Partial<Record<keyof TrackRecord, number>>, weight = 10) =>
  Object.fromEntries(
    ['rate', 'boot_s', 'boot_failure', 'real_rate'].map((name) => [
      name,
      name in figures ? { mean: figures[name], weight } : { mean: 0, weight: 0 },
    ]),
  ) as unknown as TrackRecord;

export const offer = (id: number, changes: Partial<PlannerOffer> = {}): PlannerOffer => ({
  id,
  machine_id: id,
  gpu_name: 'RTX 4090',
  num_gpus: 1,
  dph_total: 0.6,
  inet_down: 1000,
  inet_down_cost: 0,
  reliability: 0.99,
  end_date: null,
  ...changes,
});

/** An offer of $0.60 on demand, or $0.39 with a bid. */
export const biddable = (id: number, changes: Partial<PlannerOffer> = {}): PlannerOffer =>
  offer(id, { as_bid: { bid: 0.36, dph: 0.39, disk_dph: 0.03 }, ...changes });

/** A bid of $0.39 that has booted. */
export const bid = (uuid: string, changes: Partial<PlannerInstance> = {}, raise = null) => {
  const outbid_at = changes.state === 'outbid' ? (changes.since ?? NOW - HOUR) : null;
  const resumed_at = outbid_at === null ? null : NOW;
  const prices = { disk_dph: 0.03, on_demand_dph: 0.6, raise };
  return worker(uuid, {
    dph: 0.39,
    bid: { ...prices, booted: true, outbid_at, resumed_at },
    ...changes,
  });
};

/** Bids that were held for so many hours and lost so often, each time for two hours. */
export const history = (hours: number, losses: number): BidHistory => ({
  ...NO_BIDS,
  held: { open: 0, hours, ended: losses },
  outbid: { open: 0, hours: 2 * losses, ended: losses },
});

const offers = (count: number) => Array.from({ length: count }, (_, at) => offer(at + 1));

export const worker = (uuid: string, changes: Partial<PlannerInstance> = {}): PlannerInstance => ({
  uuid,
  state: 'running',
  machine_id: null,
  rate: 65,
  dph: 0.6,
  since: NOW - HOUR,
  idle_since: null,
  held: false,
  can_take_back: false,
  ...changes,
});

export const workers = (count: number, changes: Partial<PlannerInstance> = {}, prefix = 'w') =>
  Array.from({ length: count }, (_, at) => worker(`${prefix}${at + 1}`, changes));

export const queue = (pending: number, changes: Partial<PlannerDemand> = {}): PlannerDemand => ({
  pending,
  running: 0,
  arrivals_per_hr: null,
  completions_per_hr: null,
  oldest_wait_s: null,
  upcoming: [],
  capped: false,
  ...changes,
});

export type Changes = Partial<Omit<Observation, 'settings' | 'budget'>> & {
  settings?: Partial<Observation['settings']>;
  budget?: Partial<Observation['budget']>;
};

/** A roomy budget, and machines of 65 proofs an hour that boot in an hour. */
export const input = ({ settings, budget, ...changes }: Changes = {}): Observation => ({
  now: NOW,
  demand: queue(0),
  market_readable: true,
  instances: [],
  offers: offers(40),
  measured: { machines: {}, gpus: { '1x RTX 4090': record({ rate: 65, boot_s: 3600 }) } },
  bid_history: NO_BIDS,
  memory: null,
  launch_block: null,
  rejected_launches: 0,
  settings: {
    target_proofs_hr: 5000,
    min_proofs_hr: 0,
    wait_slo_s: 7200,
    scale_down_after_s: 900,
    min_rate: 30,
    bids: 'off',
    params_gb: 144,
    proof_gb: 0,
    ...settings,
  },
  budget: { dph: 100, instances: 100, launches: 100, bids: 100, ...budget },
  ...changes,
});

/** A fleet that does as it is told. Its memory goes through JSON, as it may in production. */
export class ObedientFleet {
  state: Observation;
  readonly plans: Plan[] = [];

  constructor(
    changes: Changes,
    private readonly boot_s = 3600,
  ) {
    this.state = input(changes);
  }

  get launches() {
    return this.plans.flatMap(({ launches }) => launches);
  }

  get stops() {
    return this.plans.flatMap(({ stops }) => stops);
  }

  get running() {
    return this.state.instances.filter(({ state }) => state === 'running');
  }

  look(demand = this.state.demand): Plan {
    const { now, instances } = this.state;
    const proposal = planFor({ ...this.state, demand });
    const launched = proposal.launches.map(({ machine_id, expected_rate: rate, dph }, at) =>
      worker(`new-${this.plans.length}-${at}`, {
        state: 'booting',
        since: now,
        machine_id,
        rate,
        dph,
      }),
    );
    const kept = instances.filter(({ uuid }) => !proposal.stops.some((stop) => stop.uuid === uuid));
    const memory = JSON.parse(JSON.stringify(proposal.memory));
    this.state = { ...this.state, demand, memory, instances: [...kept, ...launched] };
    this.plans.push(proposal);
    return proposal;
  }

  wait(seconds: number): void {
    const now = this.state.now + seconds * SECOND;
    const instances = this.state.instances.map((instance): PlannerInstance => {
      const ready = instance.since + this.boot_s * SECOND;
      const done = instance.state === 'booting' && ready <= now;
      return done ? { ...instance, state: 'running', since: ready } : instance;
    });
    this.state = { ...this.state, now, instances };
  }

  run(seconds: number, step_s: number, demand?: () => PlannerDemand): void {
    for (let passed = 0; passed < seconds; passed += step_s) {
      this.look(demand?.());
      this.wait(step_s);
    }
  }
}
