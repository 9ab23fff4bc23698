import { agent } from '@drover/agent';
import { pause } from '@drover/bus';
import { controller } from '@drover/controller';
import { provisioner } from '@drover/provisioner';
import { inBackground } from '@drover/runtime';
import { eventually } from '../support/eventually';
import { onStage, rehearse } from './stage';

rehearse([agent]);

const BACKLOG = { pending: 5000 };

/** The real agent with no model, so that the planner decides. */
const withAgent = (machines, play) =>
  onStage({ machines, services: [agent] }, async (stage) => {
    const feed = { figures: null };
    const pushing = inBackground(async (signal) => {
      while (!signal.aborted) {
        if (feed.figures) await stage.system.asAdmin('POST', '/api/demand', feed.figures);
        await pause(500, signal);
      }
    });
    stage.atEnd(pushing.stop);

    async function letAgentLoose(figures, settings) {
      feed.figures = figures;
      await stage.configure({ mode: 'auto', ...settings });
    }
    await play({ ...stage, letAgentLoose });
  });

const ordinary = (count) => Array(count).fill({});
const expectRentals = ({ market }, count) =>
  eventually(() => expect(market.rentals).toHaveLength(count));

it.concurrent.each([
  ['410', 'deprecated', 'HTTP 410'],
  ['no instances', 'empty_reply', 'has no "instances"'],
])('Error read as an empty fleet (%s)', (_, fault, shown) =>
  withAgent(ordinary(3), async (stage) => {
    const [worker] = await stage.bootWorkers(1);
    await worker.fallSilent();
    stage.market.faults.always('list', fault);
    await stage.expectAlert(shown);

    await stage.letAgentLoose(BACKLOG, { target_proofs_hr: 130 });
    await stage.moreListings(3);
    expect(await stage.events('killed')).toEqual([]);
    expect(stage.calls('create')).toHaveLength(1);

    // The agent did want another.
    stage.market.faults.liftAll();
    await expectRentals(stage, 2);
  }),
);

it.concurrent('Revoked key', () =>
  withAgent(ordinary(6), async (stage) => {
    const workers = await stage.bootWorkers(3);
    await stage.letAgentLoose(BACKLOG, { target_proofs_hr: 195 });
    await Promise.all(workers.map((worker) => worker.fallSilent()));
    stage.market.faults.always('any', 'bad_key_404');
    await stage.expectAlert('VAST_API_KEY');
    await stage.moreListings(3);

    expect(await stage.events('killed')).toEqual([]);
    expect(await stage.events('launching')).toHaveLength(3);
    expect((await stage.ask('GET /api/fleet')).capacity_proofs_hr).toBe(195);
  }),
);

it.concurrent('One offer, twice', () =>
  withAgent([{ dph_base: 0.2 }, ...ordinary(3)], async (stage) => {
    stage.market.conditions.offers_linger = true;
    await stage.letAgentLoose(BACKLOG, { target_proofs_hr: 60, min_rate: 60 });
    await expectRentals(stage, 1);
    // A new provisioner does not remember which offers were taken.
    await stage.restart(provisioner);
    await stage.configure({ target_proofs_hr: 120 });
    await expectRentals(stage, 2);

    const [first, second] = stage.calls('create').map(({ id }) => id);
    expect(first).toBe(1001);
    expect(second).not.toBe(1001);
    const again = await stage.system.asAdmin('POST', '/api/deploy', { offer_id: 1001 });
    expect(again).toMatchObject({ status: 409, body: { code: 'offer_taken' } });
  }),
);

it.concurrent('Broken image pull', () =>
  withAgent([{ dph_base: 0.2, fault: 'broken_pull' }, {}], async (stage) => {
    const { uuid } = await stage.launch(1001);
    await stage.expectEnded(uuid);
    expect(await stage.events('killed')).toMatchObject([
      { cause: 'launch_failed', reason: expect.stringContaining('unexpected eof') },
    ]);

    for (const service of [controller, provisioner, agent]) await stage.restart(service);
    const { offers } = await stage.system.bus.queries.ask('provisioner.offers', {});
    expect(offers[0]).toMatchObject({ id: 1003, machine_id: 101 });
    await stage.letAgentLoose(BACKLOG, { target_proofs_hr: 30 });
    await expectRentals(stage, 2);
    expect(stage.live()).toMatchObject([{ machine: { machine_id: 102 } }]);
  }),
);

it.concurrent('Booting not counted', () =>
  withAgent(ordinary(12), async (stage) => {
    await stage.bootWorkers(6);
    await stage.letAgentLoose(BACKLOG, { target_proofs_hr: 500 });
    await expectRentals(stage, 8);
    await stage.moreListings(4);

    expect(stage.calls('create')).toHaveLength(8);
    expect(await stage.ask('GET /api/fleet')).toMatchObject({
      capacity_proofs_hr: 390,
      projected_proofs_hr: 520,
    });
  }),
);

it.concurrent('Busy worker removed', () =>
  // The busy ones are the dearest, so that price alone would choose them.
  withAgent([{ dph_base: 0.6 }, {}, { dph_base: 0.6 }, {}], async (stage) => {
    const workers = await stage.bootWorkers(4);
    const idle = [workers[1], workers[3]];
    await goIdle(stage, idle);
    await stage.letAgentLoose(BACKLOG, { target_proofs_hr: 130, scale_down_after_s: 1 });
    for (const { uuid } of idle) await stage.expectEnded(uuid);
    await stage.moreListings(2);

    expect(uuidsOf(await stage.events('draining'))).toEqual(uuidsOf(idle));
    expect(stage.live()).toHaveLength(2);
  }),
);

it.concurrent('Endless churn', () =>
  withAgent(ordinary(8), async (stage) => {
    const settings = { target_proofs_hr: 260, min_rate: 65, scale_down_after_s: 1 };
    await stage.letAgentLoose(BACKLOG, settings);
    await expectRentals(stage, 4);
    const workers = await Promise.all(stage.live().map((rental) => stage.workerIn(rental).boot()));

    await goIdle(stage, workers.slice(2));
    await stage.letAgentLoose({ pending: 1, running: 2, arrivals_per_hr: 110 }, settings);
    await eventually(() => expect(stage.live()).toHaveLength(2));
    // Four times as long as a surplus worker is kept.
    await stage.moreListings(4);

    expect(await stage.events('launching')).toHaveLength(4);
    expect(await stage.events('draining')).toHaveLength(2);
  }),
);

const uuidsOf = (some) => some.map(({ uuid }) => uuid).sort();

async function goIdle({ system }, workers) {
  for (const { vitals } of workers) vitals.busy = false;
  await eventually(async () => {
    const { worker_health } = await system.bus.queries.ask('controller.watch', {});
    for (const { uuid } of workers) expect(worker_health[uuid].idle_since).not.toBeNull();
  });
}
