import { MINUTE } from '@drover/fleet';
import { eventually } from '../../../../test/support/eventually';
import { Market } from '../market/market';
import { order } from '../testing/orders';
import { startStandIn } from '../testing/stand-in-drover';
import { serveMarket } from '../vast/serve-market';
import { runNow } from './calls';
import { startWorkers } from './start-workers';
import { PretendWorker } from './worker';

let drover, server, workers;

function rent(machine = {}, bid?) {
  const env = { DROVER_WORKER_URL: drover.url, DROVER_TOKEN: 'its-token', MIN_RATE: '30' };
  return server.model.rent(Date.now(), {
    ...order(server.model.addMachine({ proofs_hr: 360_000, ...machine }).offer_id, env),
    bid,
  });
}

const steps = () =>
  drover.calls
    .filter(({ path, status }) => status === 200 && !/heartbeat|log-push/.test(path))
    .map(({ path }) => path);

const expectHeartbeat = (fields) =>
  eventually(() => expect(drover.heartbeats().at(-1)).toMatchObject(fields));

const expectBusy = () => expectHeartbeat({ busy: true, cordoned: false });

const BOOT = ['/register', '/param-done', '/bench-done', '/running'];

beforeEach(async () => {
  drover = await startStandIn();
  server = await serveMarket(new Market({ machines: [], speedup: 12_000 }));
  workers = startWorkers(server);
});

afterEach(async () => {
  await workers.stop();
  await server.close();
  drover.close();
});

it('boots with its own token, ships its logs, and proves', async () => {
  const contract = rent();
  await eventually(() => expect(drover.heartbeats().at(-1).proofs_done).toBeGreaterThan(5));

  expect(steps()).toEqual(BOOT);
  expect(drover.calls[0].body).toEqual({ label: 'C.7001', min_rate: 30, mode: 'custom' });
  expect(drover.calls.every(({ headers }) => headers.authorization === 'Bearer its-token')).toBe(
    true,
  );
  expect(drover.to('/api/log-push').at(-1)).toMatchObject({
    headers: { 'x-instance-uuid': 'uuid-C.7001', 'x-log-source': 'cuzk' },
    body: expect.stringContaining('proof completed'),
  });
  expect(contract.traffic_gb).toBe(144);
});

it('goes no further than a failed benchmark', async () => {
  rent({ proofs_hr: 12, params_ms: 0, bench_ms: 0 });
  await eventually(() => expect(drover.to('/bench-done')).toHaveLength(1));
  rent();
  await expectHeartbeat({ uuid: 'uuid-C.7002' });
  expect(drover.to('/running')).toMatchObject([{ body: { uuid: 'uuid-C.7002' } }]);
});

it('drains, comes back, and destroys its own instance when told to stop', async () => {
  const contract = rent();
  await expectBusy();
  drover.directive = 'drain';
  await expectHeartbeat({ busy: false, cordoned: true });
  drover.directive = 'run';
  await expectBusy();
  drover.directive = 'stop';
  await eventually(() => expect(contract.destroyed_by).toBe('container'));
});

it('retries through an outage, and loses no log line', async () => {
  drover.failWith = 503;
  rent();
  await eventually(() => expect(drover.to('/register').length).toBeGreaterThan(2));
  drover.failWith = null;
  await expectHeartbeat({ prover_up: true });
  expect(steps()).toEqual(BOOT);
  expect(drover.to('/api/log-push')[0].body).toContain('RTX 4090');
});

it('registers again when Drover has forgotten it, without a second download', async () => {
  const contract = rent();
  await expectHeartbeat({ prover_up: true });
  drover.forgetAll();
  await eventually(() => expect(steps()).toEqual([...BOOT, ...BOOT]));
  expect(contract.traffic_gb).toBe(144);
});

it("gives up on a refusal, and says why in the container's log", async () => {
  drover.failWith = 401;
  const contract = rent();
  await eventually(() => expect(contract.log.at(-1)).toContain('/register answered 401'));
});

it('says what blocks its boot, goes on if that passes, and gives up if it lasts', () => {
  function lastCallAt(worker: PretendWorker, minutes: number) {
    const calls = worker.tick(minutes * MINUTE);
    let last;
    for (let next = calls.next(); !next.done; next = calls.next({ status: 200, body: {} })) {
      if (next.value.path !== '/api/log-push') last = next.value;
    }
    return last;
  }
  const [lucky, unlucky] = ['a', 'b'].map((label) => {
    const worker = new PretendWorker({ label, machine: { params_ms: 0 } });
    worker.blocked_by = 'network';
    expect(lastCallAt(worker, 0).body).toMatchObject({ blocked_by: 'network', gave_up: false });
    return worker;
  });

  lucky.blocked_by = null;
  expect(lastCallAt(lucky, 5).path).toBe('/param-done');
  expect(lastCallAt(unlucky, 6).body).toMatchObject({ blocked_by: 'network', gave_up: true });
});

describe('a worker whose container starts again', () => {
  it('goes on as the same worker, with no second download', async () => {
    const contract = rent({}, 0.3);
    await expectBusy();
    server.model.addRival(Date.now(), contract.machine);
    server.model.removeRival(Date.now(), contract.machine);

    await eventually(() => expect(steps()).toEqual([...BOOT, ...BOOT.slice(1)]));
    expect(contract.traffic_gb).toBe(144);
  });

  // The download and the benchmark take ten minutes each, and it is away for 100.
  it.each([
    ['download, finishes it', 4, 120],
    ['benchmark, begins it again', 14, 124],
  ])('in the %s', (_, stoppedAt, runsAt) => {
    let restarts = 0;
    const worker = new PretendWorker({ label: 'C.1', restarts: () => restarts });
    const tick = (minute) =>
      runNow(worker.tick(minute * MINUTE), () => ({ status: 200, body: {} }));
    let minute = 0;
    for (; minute <= stoppedAt; minute++) tick(minute);
    restarts++;
    for (minute = stoppedAt + 100; worker.isBooting; minute++) tick(minute);
    expect(minute - 1).toBe(runsAt);
  });
});
