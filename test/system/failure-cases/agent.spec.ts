import { agent } from '@drover/agent';
import { pause } from '@drover/bus';
import { controller } from '@drover/controller';
import { provisioner } from '@drover/provisioner';
import { inBackground } from '@drover/runtime';
import { eventually } from '../../support/eventually';
import { warmUp, withDrover } from './harness';

warmUp([agent]);

const BACKLOG = { pending: 5000 };

/** The real agent with no model, so that the planner decides. */
const withAgent = (machines, test) =>
  withDrover({ machines, services: [agent] }, async (drover) => {
    const feed = { figures: null };
    const pushing = inBackground(async (signal) => {
      while (!signal.aborted) {
        if (feed.figures) await drover.system.asAdmin('POST', '/api/demand', feed.figures);
        await pause(500, signal);
      }
    });
    drover.atEnd(pushing.stop);

    async function enableAgent(figures, settings) {
      feed.figures = figures;
      await drover.configure({ mode: 'auto', ...settings });
    }
    await test({ ...drover, enableAgent });
  });

const ordinary = (count) => Array(count).fill({});
const expectRentals = ({ market }, count) =>
  eventually(() => expect(market.rentals).toHaveLength(count));

it.concurrent.each([
  ['410', 'deprecated', 'HTTP 410'],
  ['no instances', 'empty_reply', 'has no "instances"'],
])('Error read as an empty fleet (%s)', (_, fault, shown) =>
  withAgent(ordinary(3), async (drover) => {
    const [worker] = await drover.bootWorkers(1);
    await worker.stopHeartbeats();
    drover.market.faults.always('list', fault);
    await drover.expectAlert(shown);

    await drover.enableAgent(BACKLOG, { target_proofs_hr: 130 });
    await drover.moreListings(3);
    expect(await drover.events('killed')).toEqual([]);
    expect(drover.calls('create')).toHaveLength(1);

    // The agent did want another.
    drover.market.faults.liftAll();
    await expectRentals(drover, 2);
  }),
);

it.concurrent('Revoked key', () =>
  withAgent(ordinary(6), async (drover) => {
    const workers = await drover.bootWorkers(3);
    await drover.enableAgent(BACKLOG, { target_proofs_hr: 195 });
    await Promise.all(workers.map((worker) => worker.stopHeartbeats()));
    drover.market.faults.always('any', 'bad_key_404');
    await drover.expectAlert('VAST_API_KEY');
    await drover.moreListings(3);

    expect(await drover.events('killed')).toEqual([]);
    expect(await drover.events('launching')).toHaveLength(3);
    expect((await drover.ask('GET /api/fleet')).capacity_proofs_hr).toBe(195);
  }),
);

it.concurrent('One offer, twice', () =>
  withAgent([{ dph_base: 0.2 }, ...ordinary(3)], async (drover) => {
    drover.market.conditions.offers_linger = true;
    await drover.enableAgent(BACKLOG, { target_proofs_hr: 60, min_rate: 60 });
    await expectRentals(drover, 1);
    // A new provisioner does not remember which offers were taken.
    await drover.restart(provisioner);
    await drover.configure({ target_proofs_hr: 120 });
    await expectRentals(drover, 2);

    const [first, second] = drover.calls('create').map(({ id }) => id);
    expect(first).toBe(1001);
    expect(second).not.toBe(1001);
    const again = await drover.system.asAdmin('POST', '/api/deploy', { offer_id: 1001 });
    expect(again).toMatchObject({ status: 409, body: { code: 'offer_taken' } });
  }),
);

it.concurrent('Broken image pull', () =>
  withAgent([{ dph_base: 0.2, fault: 'broken_pull' }, {}], async (drover) => {
    const { uuid } = await drover.launch(1001);
    await drover.expectEnded(uuid);
    expect(await drover.events('killed')).toMatchObject([
      { cause: 'launch_failed', reason: expect.stringContaining('unexpected eof') },
    ]);

    for (const service of [controller, provisioner, agent]) await drover.restart(service);
    const { offers } = await drover.system.bus.queries.ask('provisioner.offers', {});
    expect(offers[0]).toMatchObject({ id: 1003, machine_id: 101 });
    await drover.enableAgent(BACKLOG, { target_proofs_hr: 30 });
    await expectRentals(drover, 2);
    expect(drover.live()).toMatchObject([{ machine: { machine_id: 102 } }]);
  }),
);

it.concurrent('Booting not counted', () =>
  withAgent(ordinary(12), async (drover) => {
    await drover.bootWorkers(6);
    await drover.enableAgent(BACKLOG, { target_proofs_hr: 500 });
    await expectRentals(drover, 8);
    await drover.moreListings(4);

    expect(drover.calls('create')).toHaveLength(8);
    expect(await drover.ask('GET /api/fleet')).toMatchObject({
      capacity_proofs_hr: 390,
      projected_proofs_hr: 520,
    });
  }),
);

it.concurrent('Busy worker removed', () =>
  // The busy ones are the dearest, so that price alone would choose them.
  withAgent([{ dph_base: 0.6 }, {}, { dph_base: 0.6 }, {}], async (drover) => {
    const workers = await drover.bootWorkers(4);
    const idle = [workers[1], workers[3]];
    await goIdle(drover, idle);
    await drover.enableAgent(BACKLOG, { target_proofs_hr: 130, scale_down_after_s: 1 });
    for (const { uuid } of idle) await drover.expectEnded(uuid);
    await drover.moreListings(2);

    expect(uuidsOf(await drover.events('draining'))).toEqual(uuidsOf(idle));
    expect(drover.live()).toHaveLength(2);
  }),
);

it.concurrent('Endless churn', () =>
  withAgent(ordinary(8), async (drover) => {
    const settings = { target_proofs_hr: 260, min_rate: 65, scale_down_after_s: 1 };
    await drover.enableAgent(BACKLOG, settings);
    await expectRentals(drover, 4);
    const workers = await Promise.all(
      drover.live().map((rental) => drover.workerIn(rental).boot()),
    );

    await goIdle(drover, workers.slice(2));
    await drover.enableAgent({ pending: 1, running: 2, arrivals_per_hr: 110 }, settings);
    await eventually(() => expect(drover.live()).toHaveLength(2));
    // Four times as long as a surplus worker is kept.
    await drover.moreListings(4);

    expect(await drover.events('launching')).toHaveLength(4);
    expect(await drover.events('draining')).toHaveLength(2);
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
