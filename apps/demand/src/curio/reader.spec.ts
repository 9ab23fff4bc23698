import { Demand, rateIn, rfc3339, SECOND } from '@drover/fleet';
import { Scenario } from '../../../../libs/fleet/src/testing/scenario';
import { ago, seedDueIn, type TestCurio } from '../../../../test/support/curio';
import {
  CURIO_SUBSET,
  RECORDED_SCHEMA,
  recordedCurioSchema,
} from '../../../../test/support/curio-schema';
import { describeWith } from '../../../../test/support/programs';
import { describeWithData } from '../../../../test/support/shared-data';
import { readArrivalHistory } from './arrival-history';
import { CurioReader } from './reader';
import { usePostgres } from './testing/use-postgres';

const HOUR_S = 3600;
const DAY_S = 24 * HOUR_S;
// Within 50 s: the clock moves while a test runs.
const about = (seconds: number) => expect.closeTo(seconds, -2);

describeWith('postgres')("Curio's demand", () => {
  const newCurio = usePostgres();

  describe.each([
    ['the tables that we define', describe, () => CURIO_SUBSET],
    ["Curio's recorded schema", describeWithData(RECORDED_SCHEMA), recordedCurioSchema],
  ])('on %s', (_, describeIfPresent, tables) => {
    describeIfPresent('as Curio fills them', () => {
      let curio: TestCurio;
      beforeEach(async () => void (curio = await newCurio({ tables: tables() })));
      const read = async () => Demand.parse(await new CurioReader(curio).read());

      it('is zero, with nothing unknown, for an idle cluster', async () => {
        expect(await read()).toMatchObject({
          source: 'curio',
          pending: 0,
          running: 0,
          arrivals_per_hr: 0,
          completions_per_hr: 0,
          oldest_wait_s: 0,
          upcoming: [],
          capped: false,
          provers: [],
          warnings: [],
        });
      });

      it('gives what the market paid each wallet in a period, and for how many proofs', async () => {
        for (const [wallet, fil, ago_s] of [
          [1, 40, 9000],
          [1, 40.5, 3000],
          [1, 41, 2000],
          [2, 0.25, 1000],
          [2, 9, 10],
        ]) {
          await curio.addPayment(wallet, fil, ago_s);
        }
        for (const attempt of [
          { ended: 900 },
          { ended: 800 },
          { ended: 700, error: 'no' },
          { ended: 5 },
        ]) {
          await curio.addAttempt({ type: 'PSProve', ...attempt });
        }
        await curio.addAttempt({ ended: 900 });
        const earned = () =>
          new CurioReader(curio).earnings(ago(HOUR_S).getTime(), ago(60).getTime());

        expect(await earned()).toEqual({ fil: 1.25, proofs: 2 });

        await curio.sql('DROP TABLE proofshare_provider_payments');
        expect(await earned()).toEqual({ unknown: expect.stringContaining('does not have') });
      });

      it("counts proof tasks by type, and a dead machine's as pending", async () => {
        const live = await curio.addMachine({ silent_s: 90 });
        const dead = await curio.addMachine({ silent_s: 240 });
        await curio.addTasks(3, { waited_s: 600 });
        await curio.addTasks(2, { type: 'UpdateProve', owner: live, waited_s: 9000 });
        await curio.addTasks(4, { type: 'PSProve', owner: dead, waited_s: 1200 });
        await curio.addTasks(9, { type: 'SDR', waited_s: 9000 });
        await curio.addTasks(1, { type: 'bg:PShareRequest', owner: live });

        expect(await read()).toMatchObject({
          pending: 7,
          running: 2,
          stranded: 4,
          oldest_wait_s: about(1200),
          by_type: {
            PoRep: { pending: 3, running: 0 },
            UpdateProve: { pending: 0, running: 2 },
            PSProve: { pending: 4, running: 0 },
          },
        });
      });

      it('sees proofs that are due although no node exists to post them', async () => {
        const seeded = { after_precommit_msg_success: true };
        await curio.addSector({ ...seeded, seed_epoch: seedDueIn(-600) });
        await curio.addSector({ ...seeded, seed_epoch: seedDueIn(-2 * HOUR_S) });
        await curio.addSnapSector({ after_encode: true });
        await curio.addMarketProof();
        await curio.addMarketProof({ compute_task_id: 404 });

        expect(await read()).toMatchObject({
          pending: 5,
          due: 5,
          arrivals_per_hr: 3,
          oldest_wait_s: about(2 * HOUR_S + 15),
          by_type: { PoRep: { pending: 2 }, UpdateProve: { pending: 1 }, PSProve: { pending: 2 } },
        });
      });

      it('counts a posted proof once, and none that is failed, stuck or done', async () => {
        const due = { after_precommit_msg_success: true, seed_epoch: seedDueIn(-60) };
        const [porep] = await curio.addTasks(1);
        const [update] = await curio.addTasks(1, { type: 'UpdateProve' });
        const [market] = await curio.addTasks(1, { type: 'PSProve' });
        await curio.addSector({ ...due, task_id_porep: porep });
        await curio.addSector({ ...due, task_id_porep: 404 });
        await curio.addSector({ ...due, failed: true });
        await curio.addSector({ ...due, after_porep: true });
        await curio.addSnapSector({ after_encode: true, task_id_prove: update });
        await curio.addSnapSector({ after_encode: true, failed: true });
        await curio.addSnapSector({ after_encode: true, after_prove: true });
        await curio.addMarketProof({ compute_task_id: market });
        await curio.addMarketProof({ compute_done: true });

        expect(await read()).toMatchObject({ pending: 3, due: 0, upcoming: [] });
      });

      it('does not invent a wait for proofs that it cannot date', async () => {
        await curio.addSnapSector({ after_encode: true });
        await curio.addSector({ after_precommit_msg_success: true, seed_epoch: 2000 });
        expect(await read()).toMatchObject({ pending: 2, oldest_wait_s: null });
      });

      it('foresees proofs from the stage of each sector', async () => {
        await curio.addSector();
        await curio.addSector({ after_sdr: true });
        await curio.addSector({ after_sdr: true, after_tree_r: true });
        await curio.addSector({ after_tree_r: true, after_precommit_msg: true });
        await curio.addSector({ after_precommit_msg_success: true, seed_epoch: seedDueIn(1800) });
        await curio.addSnapSector();
        await curio.addSnapSector();
        await curio.addSnapSector({ data_assigned: false });

        expect(await read()).toMatchObject({
          pending: 0,
          upcoming: [
            { in_s: 900, count: 2 },
            ...[1800, 4800, 12_000, 14_400, 28_800].map((in_s) => ({ in_s, count: 1 })),
          ],
        });
      });

      it("rates the last hour's tasks, not their attempts", async () => {
        const [retrying] = await curio.addTasks(1, { waited_s: 300 });
        await curio.addAttempt({ task: retrying, error: 'out of memory' });
        await curio.addAttempt({ task: retrying, error: 'preempted' });
        await curio.addAttempt();
        await curio.addAttempt({ posted: 4000, started: 3900 });
        await curio.addAttempt({ type: 'SDR' });
        await curio.addAttempt({ posted: 9000, started: 8000, ended: 7000 });
        await curio.addAttempt({ posted: 9000, ended: -DAY_S });

        expect(await read()).toMatchObject({
          arrivals_per_hr: 2,
          completions_per_hr: 2,
          failures_per_hr: 1,
        });
      });

      it('measures a wait to the first attempt, however long ago, and never below zero', async () => {
        await curio.addAttempt({ posted: 100, started: 400 });
        expect((await read()).wait_p95_s).toBe(0);
        await curio.addAttempt({ task: 7, posted: 9000, started: 8500, ended: 8000, error: 'x' });
        await curio.addAttempt({ task: 7, posted: 9000, started: 200 });
        expect((await read()).wait_p95_s).toEqual(about(500));
      });

      it("gives each prover's results, with its vast.ai id", async () => {
        const rented = await curio.addMachine({ name: 'drover_C.4711', cordoned: true });
        await curio.addMachine({ name: 'rack-DC.2', tasks: 'SDR,UpdateProve' });
        await curio.addMachine({ name: 'storage', tasks: 'SDR' });
        await curio.addTasks(2, { owner: rented });
        await curio.addAttempt({ by: rented });
        await curio.addAttempt({ by: rented, error: 'cuzk is down' });
        await curio.addAttempt({ by: { address: '127.0.0.9:1' } });

        const well = { alive: true, failing: false };
        const none = { vast_id: null, completed: 0, failed: 0, running: 0, cordoned: false };
        expect((await read()).provers).toEqual([
          {
            name: 'drover_C.4711',
            vast_id: 4711,
            completed: 1,
            failed: 1,
            running: 2,
            cordoned: true,
            ...well,
          },
          { ...none, ...well, name: 'rack-DC.2' },
          { ...none, ...well, name: '127.0.0.9:1', completed: 1, alive: false },
        ]);
      });

      describe("of the fleet's workers that are Curio nodes", () => {
        let drover: Scenario;
        let [good, bad, goodNode, badNode] = [];

        beforeEach(async () => {
          drover = new Scenario({ worker_mode: 'custom' });
          [good, bad] = [1, 2].map((id) => drover.running(id));
          goodNode = await curio.addMachine({ name: 'C.1' });
          badNode = await curio.addMachine({ name: 'C.2' });
        });

        const attempts = (count: number, attempt) =>
          Promise.all(Array.from({ length: count }, () => curio.addAttempt(attempt)));

        async function feed() {
          const reading = await new CurioReader(curio).read(undefined, undefined, drover.fleet);
          expect(reading.warnings).toEqual([]);
          drover.pass(SECOND, () =>
            drover.demand(0, { ...reading, observed_at: rfc3339(drover.now) }),
          );
        }

        it('ends the one that only fails, and counts each result once', async () => {
          await attempts(2, { by: goodNode, started: 400, ended: 280 });
          await attempts(4, { by: badNode, error: 'CUDA error' });
          await feed();

          expect(drover.killOf(bad)).toMatchObject({ cause: 'unhealthy', fault: 'machine' });
          expect(drover.instance(bad).node_tally).toMatchObject({ done: 0, failed: 4 });
          expect(rateIn(drover.instance(good).node_tally.recent)).toBeCloseTo(60, 0);

          await attempts(1, { by: goodNode });
          drover.configure({ usage_interval_s: 1 });
          await feed();
          await feed();
          expect(drover.instance(good)).toMatchObject({
            state: 'running',
            node_tally: { done: 3, failed: 0 },
          });
        });

        it('blames no node for one bad task, or for failures before a success', async () => {
          await attempts(3, { by: goodNode, error: 'x', ended: 100 });
          await attempts(1, { by: goodNode });
          await attempts(5, { by: badNode, task: 7, error: 'bad input' });
          await feed();

          expect([good, bad].map(drover.stateOf)).toEqual(['running', 'running']);
        });

        it('blames no machine while every node fails', async () => {
          for (const by of [goodNode, badNode]) await attempts(3, { by, error: 'no parameters' });
          await feed();

          expect([good, bad].map(drover.stateOf)).toEqual(['running', 'running']);
          expect(drover.alerts()).toContain('nodes_failing');
        });
      });

      it('is capped while the market tops the queue up, and counts only paid work', async () => {
        const submitted = { compute_done: true, submit_done: true };
        await curio.addMarketProof(submitted);
        await curio.addMarketProof({ ...submitted, was_pow: true });
        await curio.addMarketProof({ ...submitted, obtained_at: ago(2 * HOUR_S) });
        await curio.sql('UPDATE proofshare_meta SET enabled = true');
        expect(await read()).toMatchObject({ capped: true, paid_completions_per_hr: 1 });

        const request = await curio.addTasks(1, { type: 'bg:PShareRequest' });
        await curio.sql(
          'UPDATE proofshare_meta SET enabled = false, request_task_id = $1',
          request,
        );
        expect((await read()).capped).toBe(true);
        await curio.clearTasks();
        expect((await read()).capped).toBe(false);
      });

      it('replays past arrivals, each task once, in the bucket where it was posted', async () => {
        const [retrying] = await curio.addTasks(1, { waited_s: HOUR_S });
        await curio.addAttempt({ task: retrying, posted: HOUR_S, error: 'x' });
        await curio.addTasks(2, { waited_s: 2 * HOUR_S });
        await curio.addAttempt({ task: 77, posted: 40 * HOUR_S, ended: 39 * HOUR_S, error: 'x' });
        await curio.addAttempt({ task: 77, posted: 40 * HOUR_S });
        await curio.addAttempt({ posted: 3 * DAY_S });
        await curio.addAttempt({ posted: HOUR_S, type: 'SDR' });

        const { start, bucket_s, counts } = await readArrivalHistory({ ...curio, days: 2 });

        const hoursAgo = (index: number) =>
          ((Date.now() - start) / 1000 - index * bucket_s) / HOUR_S;
        const arrivals = counts.flatMap((count, i) => Array(count).fill(Math.round(hoursAgo(i))));
        expect(arrivals).toEqual([40, 2, 2, 1]);
        expect(counts.length * bucket_s).toBe(2 * DAY_S);
      });
    });
  });
});

it.each([0, -1, NaN, 367])('refuses to replay %d days', async (days) => {
  await expect(readArrivalHistory({ url: 'unused', days })).rejects.toThrow('1 to 366 days');
});
