import { SUBJECTS } from '@drover/bus';
import { readFileSync } from 'node:fs';
import { onStage } from '../failure-cases/stage';
import { eventually } from '../support/eventually';
import { describeWith } from '../support/programs';
import { rentedMachine, WORKER_PROGRAMS, WORKER_SCRIPT } from './harness';

/** Rents a machine, runs worker.sh on it with what the launch gave it, and waits until it runs. */
const withRunningWorker = (play) =>
  onStage({}, async (stage) => {
    const { uuid, rental } = await stage.launch();
    const machine = rentedMachine({
      vastUrl: stage.vast.url,
      vastId: rental.id,
      realTime: true,
      env: {
        ...rental.order.env,
        // With no key of its own it cannot destroy its instance, so Drover has to.
        CONTAINER_API_KEY: undefined,
        WORKER_TICK_S: '0.1',
        WORKER_MAX_FAILURES: '3',
      },
    });
    stage.atEnd(machine.shutDown);
    const worker = machine.boot();

    const expectInstance = (fields) =>
      eventually(async () =>
        expect((await stage.ask('GET /api/fleet')).instances).toMatchObject([fields]),
      );
    const expectHeartbeat = (fields) =>
      eventually(async () => {
        const { value } = await stage.system.bus.telemetry.last(SUBJECTS.telemetry(uuid));
        expect(value).toMatchObject(fields);
      });
    await expectInstance({ uuid, state: 'running', label: `C.${rental.id}`, bench_rate: 60 });
    await play({ ...stage, uuid, rental, machine, worker, expectInstance, expectHeartbeat });
  });

describeWith(...WORKER_PROGRAMS)('worker.sh against a real Drover', () => {
  it('goes from rental to running to drained, and finishes its proof first', () =>
    withRunningWorker(async ({ uuid, rental, machine, worker, ...situation }) => {
      const served = await fetch(`${rental.order.env.DROVER_WORKER_URL}/worker.sh`);
      expect(await served.text()).toBe(readFileSync(WORKER_SCRIPT, 'utf8'));

      machine.write('busy');
      await situation.expectHeartbeat({ busy: true });
      await situation.ask('POST /api/drain', { uuid });
      await situation.expectHeartbeat({ busy: true, cordoned: true });
      await situation.expectInstance({ state: 'draining' });

      machine.remove('busy');
      await situation.expectInstance({
        state: 'killed',
        kill_cause: 'scaled_down',
        destroyed: true,
      });
      await worker.exited;
      expect(machine.steps()).toEqual(['params', 'bench', 'prover', 'cordon']);
      expect([rental.destroyed_by, situation.live()]).toEqual(['account', []]);
    }));

  it('restarts a prover killed with signal 9, and is destroyed when that keeps failing', () =>
    withRunningWorker(async ({ uuid, machine, ...situation }) => {
      await machine.killProver();
      const host = { prover_restarts: 1, prover_exit_code: 137 };
      await situation.expectHeartbeat({ prover_up: true, host });
      await situation.expectInstance({ state: 'running' });

      machine.write('crash');
      await machine.killProver();
      await situation.expectInstance({ state: 'killed', kill_cause: 'unhealthy', destroyed: true });
      expect(situation.live()).toEqual([]);

      await situation.expectHeartbeat({ gave_up: true, host: { prover_exit_code: 137 } });
      await eventually(async () => {
        const logs = JSON.stringify(await situation.ask(`GET /api/instance-logs/${uuid}`));
        expect(logs).toContain('out of memory');
      });
    }));
});
