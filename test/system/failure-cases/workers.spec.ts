import { MINUTE } from '@drover/fleet';
import { randomUUID } from 'node:crypto';
import { setFlagsFromString } from 'node:v8';
import { runInNewContext } from 'node:vm';
import { ScriptedWorld } from '../../simulation/scripted-world';
import { eventually } from '../../support/eventually';
import { warmUp, withDrover } from './harness';

warmUp();

it.concurrent('Slow but healthy boot (the same status message, listing after listing)', () =>
  withDrover({}, async (drover) => {
    const worker = await drover.launch();
    const pulling = { actual_status: 'loading', status_msg: '7d2a41c09be3: Pulling fs layer' };
    worker.rental.setStatus(Date.now(), pulling);
    await drover.moreListings(4);

    worker.rental.setStatus(Date.now(), { actual_status: 'running' });
    await worker.boot();
    expect(await drover.events('killed')).toEqual([]);
  }),
);

it.concurrent('Slow but healthy boot (a pull of 25 minutes)', async () => {
  const world = new ScriptedWorld({ machines: [{ pull_ms: 25 * MINUTE }] });
  await world.bootWorkers(1);
  expect(world.events('killed')).toEqual([]);
});

it.concurrent('Never registers', () =>
  withDrover({ machines: [{ fault: 'never_boots' }] }, async (drover) => {
    const { uuid } = await drover.launch();
    await drover.moreListings(1);
    expect(await drover.events('killed')).toEqual([]);

    await drover.configure({ register_timeout_s: 2 });
    await drover.expectEnded(uuid);
    expect(await drover.events('killed')).toMatchObject([{ from: 'launching', cause: 'timeout' }]);
    expect(drover.live()).toEqual([]);
  }),
);

async function expectWrittenOff(drover, { uuid }, reason) {
  await drover.expectEnded(uuid);
  expect(await drover.events('killed')).toMatchObject([
    { cause: 'unhealthy', reason: expect.stringContaining(reason) },
  ]);
  expect(drover.live()).toEqual([]);
  expect((await drover.ask('GET /api/fleet')).capacity_proofs_hr).toBe(0);
}

it.concurrent('Silent death (of the container)', () =>
  withDrover({}, async (drover) => {
    const [worker] = await drover.bootWorkers(1);
    await worker.stopHeartbeats();
    worker.rental.setStatus(Date.now(), { actual_status: 'exited' });
    await expectWrittenOff(drover, worker, 'exited');
  }),
);

it.concurrent('Silent death (of the prover)', () =>
  withDrover({}, async (drover) => {
    const [worker] = await drover.bootWorkers(1);
    worker.vitals.prover_up = false;
    await eventually(async () => {
      const { worker_health } = await drover.system.bus.queries.ask('controller.watch', {});
      expect(worker_health[worker.uuid].prover_up).toBe(false);
    });
    await drover.configure({ heartbeat_timeout_s: 2 });
    await expectWrittenOff(drover, worker, 'its prover was down');
  }),
);

it.concurrent('Gate skipped', () =>
  // No listing comes to the rescue: the destroy follows the kill itself.
  withDrover({ settings: { monitor_interval_s: 3600 } }, async (drover) => {
    const worker = await drover.launch();
    await worker.register();
    expect((await worker.post('/running')).status).toBe(409);

    const noRate = await worker.post('/bench-done');
    expect(noRate).toMatchObject({ status: 400, body: { error: expect.stringContaining('rate') } });
    expect(await drover.events('killed')).toEqual([]);

    expect((await worker.post('/bench-done', { rate: 12 })).body.passed).toBe(false);
    expect((await worker.post('/bench-done', { rate: 99 })).body.passed).toBe(false);
    expect((await worker.post('/running')).status).toBe(404);
    await drover.expectEnded(worker.uuid);
    expect(await drover.events('killed')).toMatchObject([{ cause: 'bench_failed', rate: 12 }]);
    expect(drover.live()).toEqual([]);
  }),
);

// Not beside the others, whose memory would be counted too.
it('Logs for nobody', () =>
  withDrover({}, async ({ system }) => {
    const text = `${'x'.repeat(254)}\n`.repeat(1024);
    const before = memoryInUse();
    const statuses = new Set();
    for (let push = 0; push < 400; push++) {
      const headers = { 'x-instance-uuid': randomUUID(), 'x-log-source': 'prover' };
      statuses.add((await system.asWorker('POST', '/api/log-push', text, headers)).status);
    }

    expect([...statuses]).toEqual([404]);
    expect(await system.bus.logs.last('logs.instance.*')).toBeNull();
    // Keeping the pushes would take 100 MiB.
    await eventually(() => expect(memoryInUse() - before).toBeLessThan(25 * 2 ** 20));
  }));

function memoryInUse() {
  setFlagsFromString('--expose-gc');
  runInNewContext('gc')();
  const { heapUsed, external } = process.memoryUsage();
  return heapUsed + external;
}
