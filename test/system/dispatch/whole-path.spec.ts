import { Market, serveMarket } from '@drover/simulator';
import { randomBytes } from 'node:crypto';
import { join } from 'node:path';
import { freshEnv, runDrover, startDrover } from '../../support/drover';
import { eventually } from '../../support/eventually';
import { grpcClient, porep } from '../../support/grpc';
import { describeWith } from '../../support/programs';
import { QUICK_BOOT, rentedMachine, WORKER_PROGRAMS } from '../worker/harness';

const POLL = { intervalMs: 200 };
const SETTINGS = {
  ...{ mode: 'auto', image: 'prover:1', max_dph: 5, target_proofs_hr: 30, settle_s: 2 },
  ...{ demand_interval_s: 1, monitor_interval_s: 1, agent_interval_s: 1 },
};
/** In the order of their renting. Drover wants one worker, and has to find the sound one. */
const FAULTS = ['hangs', 'fails', 'forges', ''];

// The tests are one story, in order.
describeWith('nats-server', ...WORKER_PROGRAMS)('from an empty fleet, with worker.sh', () => {
  const stops = [];
  const machines = [];
  let market, vast, drover, curio, calls;

  const configure = async (patch) =>
    expect(await drover.operator('PATCH /api/agent/config', patch)).toMatchObject({ status: 200 });

  beforeAll(async () => {
    const offers = Array.from({ length: 6 }, (_, host_id) => ({ pull_ms: 0, host_id }));
    market = new Market({ machines: offers });
    vast = await serveMarket(market);
    drover = await startDrover(await freshEnv({ VAST_URL: vast.url, VAST_API_KEY: vast.key }));
    curio = grpcClient(`unix:${join(drover.env.DROVER_DATA_DIR, 'proofs.sock')}`);
    stops.push(vast.close, drover.stop, curio.close);
    await configure(SETTINGS);
  });
  afterAll(async () => {
    for (const stop of stops.reverse()) await stop();
  });

  /** Waits for the next rental, and runs worker.sh on it with what the launch gave it. */
  async function bootNext() {
    const index = machines.length;
    await eventually(() => expect(market.rentals.length).toBeGreaterThan(index));
    const rental = market.rentals[index];
    const env = { ...rental.order.env, ...QUICK_BOOT, CONTAINER_API_KEY: undefined };
    const options = { vastUrl: vast.url, vastId: rental.id, env };
    const machine = rentedMachine({ ...options, realTime: true, fakeSteps: false });
    machine.write('fault', FAULTS[index]);
    stops.push(machine.shutDown);
    machine.boot();
    machines.push(machine);
    return { ...machine, rental };
  }

  const instances = async () => {
    const { body } = await drover.operator('GET /api/fleet');
    return market.rentals.map(({ id }) => body.instances.find(({ vast_id }) => vast_id === id));
  };
  const dispatcherCheck = async () => {
    const { stdout } = await runDrover(['doctor', '--json'], drover.env);
    return JSON.parse(stdout).checks.find(({ name }) => name === 'dispatcher');
  };

  it('says how to attach Curio, and rents nothing until it calls', async () => {
    expect(await dispatcherCheck()).toMatchObject({
      status: 'warning',
      message: expect.stringMatching(/answers at unix:.*proofs.sock. Curio has not called/),
    });
    expect(market.rentals).toEqual([]);
  });

  it('rents a machine for the calls, and another when that one dies in mid-proof', async () => {
    const jobs = [1, 2, 3, 4].map((sector) => porep(sector, randomBytes(200_000)));
    calls = jobs.map((job) => curio.proveUntilRight(job));
    const { read, shutDown, rental } = await bootNext();
    await eventually(() => expect(read('began')).not.toBe(''));
    await shutDown();
    rental.setStatus(Date.now(), { actual_status: 'exited' });

    await eventually(() => expect(market.rentals).toHaveLength(2));
  });

  it('gives each call its own proof, past a worker that fails and one that forges', async () => {
    const failing = await bootNext();
    await eventually(() => expect(failing.proofs().length).toBeGreaterThanOrEqual(3));
    const forging = await bootNext();
    await eventually(() => expect(forging.proofs().length).toBeGreaterThanOrEqual(2));
    await bootNext();

    expect(Math.max(...(await Promise.all(calls)))).toBe(2);
    await eventually(async () => {
      const causes = (await instances()).slice(0, 4).map(({ kill_cause }) => kill_cause);
      expect(causes).toEqual(['unhealthy', 'unhealthy', 'bad_host', null]);
    }, POLL);
  });

  it('carries a call of 51 MB unchanged', async () => {
    const input = Buffer.alloc(51e6, randomBytes(9999));
    expect(await curio.proveUntilRight(porep(5, input))).toBe(1);
    expect(machines[3].proofs().at(-1)).toMatchObject({
      sector_number: 5,
      miner_id: 1000,
      registered_proof: 8,
      bytes: 51e6,
    });
  });

  it('drains and destroys the last machine, and bills by settled proofs', async () => {
    await configure({ scale_down_after_s: 1, wait_slo_s: 10 });
    await eventually(() => expect(market.live(Date.now())).toEqual([]));
    await eventually(async () => {
      const [, failing, forging, sound] = await instances();
      expect(sound).toMatchObject({ kill_cause: 'scaled_down', proofs_done: 5, proofs_failed: 0 });
      expect([failing.proofs_done, forging.proofs_done]).toEqual([0, 0]);
      expect((await drover.operator('GET /api/costs')).body.proofs).toBe(5);
    }, POLL);
  });
});
