import { DEFAULT_SCENARIO, worldOf } from '@drover/backtest';
import { Demand, instancesWhere, isBooting, MINUTE, rfc3339 } from '@drover/fleet';
import { plan, type Plan } from '@drover/planner';
import { replay } from '../../libs/backtest/src/model/replay';
import { drover } from '../../libs/backtest/src/policies/drover';
import { synthetic } from '../../libs/backtest/src/testing/synthetic';
import { offer } from '../../libs/fleet/src/testing/samples';
import { Scenario } from '../../libs/fleet/src/testing/scenario';

const { worker_rate, dph, boot_min } = DEFAULT_SCENARIO;
const PRICED = { dph_total: dph };

/** The controller's rules and log, and the planner, with workers that behave as the model's do. */
class LiveFleet {
  readonly refusals = [];
  private readonly controller = new Scenario({
    mode: 'auto',
    target_proofs_hr: 1e6,
    max_dph: 1e3,
    max_instances: 500,
    max_launches_per_15m: 500,
  });
  private memory = null;
  private lastOffer = 0;

  /** The backtest is told a worker's rate and boot time. A live fleet has to measure them. */
  constructor() {
    const { controller } = this;
    controller.list();
    const { uuid } = controller.launch(++this.lastOffer).reply;
    this.rentLaunches();
    controller.now += boot_min * MINUTE;
    this.finishBoots();
    controller.send('operator.kill', { uuid, reason: 'measured' });
  }

  minute(demand: Demand): Plan {
    const { controller } = this;
    this.finishBoots();
    instancesWhere(controller.fleet, ({ state }) => state === 'running')
      .sort((a, b) => a.runner_id - b.runner_id)
      .forEach(({ uuid }, at) => controller.beat(uuid, { busy: at < demand.running - 1e-6 }));
    controller.now += MINUTE;
    controller.demand(demand.pending, { ...demand, observed_at: rfc3339(controller.now) });
    controller.list();

    const { now, fleet, observed } = controller;
    const situation = {
      now,
      fleet,
      observed: { market: observed.market, worker_health: observed.worker_health.toObject() },
      demand: Demand.parse({ ...demand, source: 'push', observed_at: rfc3339(now) }),
    };
    let proposal = plan({ ...situation, offers: null, memory: this.memory });
    if (proposal.wants_offers) {
      const offers = Array.from({ length: 100 }, () => offer(++this.lastOffer, PRICED));
      proposal = plan({ ...situation, offers, memory: this.memory });
    }
    this.memory = proposal.memory;
    this.carryOut(proposal);
    return proposal;
  }

  private carryOut({ launches, stops }: Plan): void {
    const { controller } = this;
    const replies = [
      ...launches.map(({ offer_id }) => {
        controller.quote(offer_id, PRICED);
        return controller.agent('launch', { offer_id });
      }),
      ...stops.map(({ uuid }) => controller.agent('stop', { uuid })),
    ];
    this.refusals.push(...replies.flatMap(({ refusal }) => refusal ?? []));
    this.rentLaunches();
    // The model's work is fluid, so a drain takes no time.
    for (const { uuid } of stops) controller.send('operator.kill', { uuid, reason: 'drained' });
  }

  private rentLaunches(): void {
    const { controller } = this;
    for (const { uuid, launch } of instancesWhere(controller.fleet, ({ rental }) => !rental)) {
      controller.create(uuid, { status: 'created', vast_id: launch.offer.id });
    }
  }

  private finishBoots(): void {
    const { controller } = this;
    const due = instancesWhere(controller.fleet, isBooting)
      .filter(({ created_at }) => controller.now - created_at >= boot_min * MINUTE)
      .sort((a, b) => a.launch.offer.id - b.launch.offer.id);
    for (const { uuid } of due) {
      const results = { period: 'all', done: worker_rate, failed: 0, work_s: 3600, traffic_gb: 0 };
      controller.send('dispatcher.results', {
        uuid: controller.boot(uuid, worker_rate),
        ...results,
      });
    }
  }
}

const gist = ({ launches, stops, explanation }: Plan) => ({
  launches: launches.length,
  stops: stops.length,
  explanation,
});

it('the live system decides as the backtest does, minute by minute', () => {
  const world = worldOf(synthetic('on and off', 1.5), DEFAULT_SCENARIO);
  const live = new LiveFleet();
  let last: { demand: Demand; proposal: Plan };
  const policy = drover(world, {
    planner: (input) => (last = { demand: input.demand, proposal: plan(input) }).proposal,
  });

  const [replayed, lived] = [[], []];
  replay(world, (view) => {
    const wanted = policy(view);
    replayed.push(gist(last.proposal));
    lived.push(gist(live.minute(last.demand)));
    return wanted;
  });

  expect(replayed.filter(({ launches }) => launches > 0).length).toBeGreaterThan(10);
  expect(replayed.filter(({ stops }) => stops > 0).length).toBeGreaterThan(5);
  expect(live.refusals).toEqual([]);
  expect(lived).toEqual(replayed);
});
