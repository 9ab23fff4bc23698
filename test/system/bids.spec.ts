import { agent } from '@drover/agent';
import { dispatcher } from '@drover/dispatcher';
import { JOIN } from '../../apps/gateway/src/testing/gateway';
import { eventually } from '../support/eventually';
import { grpcClient, porep, proofFor } from '../support/grpc';
import { freePort } from '../support/ports';
import { describeWith } from '../support/programs';
import { jobWorker } from './dispatch/job-worker';
import { warmUp, withDrover, type TestDrover } from './failure-cases/harness';
import { QUICK_BOOT, rentedMachine, WORKER_PROGRAMS } from './worker/harness';

/** So dear that a second of its GPUs shows in the bill. */
const DEAR = { dph_base: 18, min_bid: 10, inet_down_cost: 0 };

const COUNTED_STEPS = {
  ...QUICK_BOOT,
  WORKER_PARAMS_CMD: 'echo params >> steps',
  WORKER_BENCH_CMD: 'echo bench >> steps; cat rate',
  CONTAINER_API_KEY: undefined,
};

/** Deploys a bid as an operator does, and follows its row in the API. */
async function deploy({ ask, market }: TestDrover, bid: number) {
  const { uuid } = await ask('POST /api/deploy', { offer_id: 1001, bid });
  const row = async () => (await ask('GET /api/fleet')).instances.find((one) => one.uuid === uuid);
  const expectRow = (fields) => eventually(async () => expect(await row()).toMatchObject(fields));
  await expectRow({ bid, vast_id: 7001 });
  return { uuid, row, expectRow, rental: market.rentals[0] };
}

describeWith('nats-server', ...WORKER_PROGRAMS)('bids', () => {
  warmUp([agent, dispatcher]);

  it.concurrent('one is outbid in mid-proof, resumes after a raise, and times out', async () => {
    const env = { DROVER_PROOF_LISTEN: `127.0.0.1:${await freePort()}` };
    const settings = { worker_mode: 'dispatch', settle_s: 1, usage_interval_s: 1 };
    const options = { machines: [DEAR], services: [dispatcher], settings, env };
    await withDrover(options, async (drover) => {
      const { system, market, vast, ask } = drover;
      const tooLow = await system.asAdmin('POST', '/api/deploy', { offer_id: 1001, bid: 9.99 });
      expect(tooLow.body).toMatchObject({
        code: 'bid_too_low',
        error: expect.stringMatching('10'),
      });
      expect(drover.calls('create')).toEqual([]);

      const { uuid, row, expectRow, rental } = await deploy(drover, 12);
      const machine = rentedMachine({
        ...{ vastUrl: vast.url, vastId: rental.id, realTime: true, fakeSteps: false },
        env: { ...rental.order.env, ...COUNTED_STEPS },
      });
      const curio = grpcClient(env.DROVER_PROOF_LISTEN);
      drover.atEnd(machine.shutDown);
      drover.atEnd(curio.close);
      async function loseTo(rivalBid?: number) {
        await machine.shutDown();
        market.addRival(Date.now(), rental.machine, rivalBid);
        await expectRow({ state: 'running', outbid: true });
      }

      machine.write('fault', 'hangs');
      machine.boot();
      const [first, second] = [porep(1), porep(2)];
      const interrupted = curio.prove(first);
      await eventually(() => expect(machine.read('began')).not.toBe(''));
      const other = await jobWorker(system.workersUrl, JOIN, 'other');
      await loseTo(13);
      // Well within `job_timeout_s` and `heartbeat_timeout_s`, which keep their defaults.
      await other.answer(await other.take());
      expect((await interrupted).proof).toEqual(proofFor(first));

      const { spent_usd } = await row();
      await drover.moreListings(1);
      expect((await row()).spent_usd - spent_usd).toBeLessThan(12 / 3600 / 2);

      await ask('POST /api/bid', { uuid, bid: 14 });
      await eventually(() => expect(rental).toMatchObject({ bid: 14, isOutbid: false }));
      machine.remove('fault');
      machine.boot();
      expect((await curio.prove(second)).proof).toEqual(proofFor(second));
      await expectRow({
        state: 'running',
        outbid: false,
        bid: 14,
        proofs_done: 1,
        proofs_failed: 0,
      });
      expect(machine.steps()).toEqual(['params', 'bench']);

      await loseTo();
      await drover.configure({ outbid_timeout_s: 1 });
      await drover.expectEnded(uuid);
      expect(await drover.events('killed')).toMatchObject([{ cause: 'scaled_down', fault: null }]);
      expect([market.rentals.length, drover.live()]).toEqual([1, []]);
    });
  });

  it.concurrent('an empty account is not taken for a lost bid', () =>
    withDrover({}, async (drover) => {
      const { uuid, rental } = await deploy(drover, 0.3);
      const worker = await drover.workerIn(rental).boot();
      await worker.stopHeartbeats();
      drover.market.setCredit(Date.now(), 0);

      await drover.expectEnded(uuid);
      expect(await drover.events('outbid')).toEqual([]);
      expect(await drover.events('killed')).toMatchObject([{ fault: 'account' }]);
    }),
  );

  it.concurrent.each([
    ['off', []],
    ['auto', [0.2835]],
  ])('with bids=%s, the agent rents a burst of 15 at once, bidding %j', (bids, prices) =>
    withDrover({ machines: Array(20).fill({}), services: [agent] }, async (drover) => {
      await drover.ask('POST /api/demand', { pending: 5000 });
      const settings = { target_proofs_hr: 15 * 65, min_rate: 65, wait_slo_s: 8 * 3600 };
      await drover.configure({ mode: 'auto', bids, ...settings });

      await eventually(() => expect(drover.live().length).toBeGreaterThan(10));
      // Until some bids have lasted, the planner rents the rest on demand.
      const made = drover.live().flatMap((rental) => rental.bid ?? []);
      expect([...new Set(made)]).toEqual(prices);
    }),
  );
});
