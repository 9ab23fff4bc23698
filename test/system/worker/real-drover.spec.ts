import { SUBJECTS } from '@drover/bus';
import { readFileSync } from 'node:fs';
import { withDrover } from '../failure-cases/harness';
import { eventually } from '../../support/eventually';
import { describeWith } from '../../support/programs';
import { rentedMachine, WORKER_PROGRAMS, WORKER_SCRIPT } from './harness';

/** Rents a machine, runs worker.sh on it with what the launch gave it, and waits until it runs. */
const withRunningWorker = (test) =>
  withDrover({}, async (drover) => {
    const { uuid, rental } = await drover.launch();
    const machine = rentedMachine({
      vastUrl: drover.vast.url,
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
    drover.atEnd(machine.shutDown);
    const worker = machine.boot();

    const expectInstance = (fields) =>
      eventually(async () =>
        expect((await drover.ask('GET /api/fleet')).instances).toMatchObject([fields]),
      );
    const expectHeartbeat = (fields) =>
      eventually(async () => {
        const { value } = await drover.system.bus.telemetry.last(SUBJECTS.telemetry(uuid));
        expect(value).toMatchObject(fields);
      });
    await expectInstance({ uuid, state: 'running', label: `C.${rental.id}`, bench_rate: 60 });
    await test({ ...drover, uuid, rental, machine, worker, expectInstance, expectHeartbeat });
  });

describeWith(...WORKER_PROGRAMS)('worker.sh against a real Drover', () => {
  it('goes from rental to running to drained, and finishes its proof first', () =>
    withRunningWorker(async ({ uuid, rental, machine, worker, ...drover }) => {
      const served = await fetch(`${rental.order.env.DROVER_WORKER_URL}/worker.sh`);
      expect(await served.text()).toBe(readFileSync(WORKER_SCRIPT, 'utf8'));

      machine.write('busy');
      await drover.expectHeartbeat({ busy: true });
      await drover.ask('POST /api/drain', { uuid });
      await drover.expectHeartbeat({ busy: true, cordoned: true });
      await drover.expectInstance({ state: 'draining' });

      machine.remove('busy');
      await drover.expectInstance({
        state: 'killed',
        kill_cause: 'scaled_down',
        destroyed: true,
      });
      await worker.exited;
      expect(machine.steps()).toEqual(['params', 'bench', 'prover', 'cordon']);
      expect([rental.destroyed_by, drover.live()]).toEqual(['account', []]);
    }));

  it('restarts a prover killed with signal 9, and is destroyed when that keeps failing', () =>
    withRunningWorker(async ({ uuid, machine, ...drover }) => {
      await machine.killProver();
      const host = { prover_restarts: 1, prover_exit_code: 137 };
      await drover.expectHeartbeat({ prover_up: true, host });
      await drover.expectInstance({ state: 'running' });

      machine.write('crash');
      await machine.killProver();
      await drover.expectInstance({ state: 'killed', kill_cause: 'unhealthy', destroyed: true });
      expect(drover.live()).toEqual([]);

      await drover.expectHeartbeat({ gave_up: true, host: { prover_exit_code: 137 } });
      await eventually(async () => {
        const logs = JSON.stringify(await drover.ask(`GET /api/instance-logs/${uuid}`));
        expect(logs).toContain('out of memory');
      });
    }));
});
