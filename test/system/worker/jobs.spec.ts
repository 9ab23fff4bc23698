import { dispatcher } from '@drover/dispatcher';
import { startGateway } from '../../../apps/gateway/src/testing/gateway';
import { eventually } from '../../support/eventually';
import { grpcClient, porep, proofFor } from '../../support/grpc';
import { freePort } from '../../support/ports';
import { describeWith } from '../../support/programs';
import { isAlive, QUICK_BOOT, rentedMachine, WORKER_PROGRAMS } from './harness';

const DROVER_OWN_TOKEN = 'token-of-own-machines';

describeWith('nats-server', ...WORKER_PROGRAMS)("worker.sh on the operator's own machine", () => {
  let drover,
    curio,
    machine,
    sector = 0;

  beforeAll(async () => {
    const DROVER_PROOF_LISTEN = `127.0.0.1:${await freePort()}`;
    drover = await startGateway([dispatcher], { DROVER_PROOF_LISTEN, DROVER_OWN_TOKEN });
    curio = grpcClient(DROVER_PROOF_LISTEN);
    const env = {
      ...QUICK_BOOT,
      // The second cuzk that ends under a job below would be one too many, if those counted.
      WORKER_MAX_FAILURES: '2',
      ...{ DROVER_WORKER_URL: drover.workersUrl, DROVER_TOKEN: DROVER_OWN_TOKEN },
      ...{ CONTAINER_ID: undefined, VAST_CONTAINERLABEL: undefined, CONTAINER_API_KEY: undefined },
    };
    const vastUrl = 'http://127.0.0.1:1';
    machine = rentedMachine({ vastUrl, vastId: 0, env, realTime: true, fakeSteps: false });
    machine.boot();
  });
  afterAll(async () => {
    curio.close();
    await machine.shutDown();
    await drover.stop();
  });

  /** Sends a job to a cuzk with that fault. */
  function send(fault) {
    const submit = porep(++sector);
    machine.write('began');
    machine.write('fault', fault);
    const call = curio.prove(submit);
    call.catch(() => undefined);
    const expectFailure = (failure) =>
      eventually(async () => {
        const { jobs } = await drover.admin.jobs();
        const job = jobs.find(({ request_id }) => request_id === submit.request_id);
        expect(job.failures).toMatchObject([failure]);
      });
    return { submit, call, expectFailure };
  }

  it('joins at no cost, for both kinds, and proves', async () => {
    const { submit, call } = send('');
    expect((await call).proof).toEqual(proofFor(submit));
    expect((await drover.admin.fleet()).instances).toMatchObject([
      { own: true, proof_kinds: 'porep,snap', state: 'running' },
    ]);
  });

  it('gives a job back when cuzk dies under it, and proves it with the next cuzk', async () => {
    const { submit, call, expectFailure } = send('hangs');
    await eventually(() => expect(machine.read('began')).not.toBe(''));
    machine.write('fault');
    process.kill(machine.cuzk().pid, 'SIGKILL');
    expect((await call).proof).toEqual(proofFor(submit));
    await expectFailure({ outcome: 'lost' });
  });

  it("passes on cuzk's gRPC error as text", async () => {
    const { call, expectFailure } = send('refuses');
    await expectFailure({
      outcome: 'error',
      error: 'cuzk refused the call: a "quote", a \\ and a new line',
    });
    call.cancel();
  });

  it('restarts a cuzk that holds a job past its time, since it cannot cancel one', async () => {
    await drover.admin.configure({ job_timeout_s: 2 });
    const { pid } = machine.cuzk();
    send('hangs');
    await eventually(() => expect(isAlive(pid)).toBe(false));
    await eventually(() => expect(machine.cuzk().pid).not.toBe(pid));
  });
});
