import { prefixFor, frame, SERVICE } from '@drover/cuzk';
import { demand } from '@drover/demand';
import { dispatcher } from '@drover/dispatcher';
import { randomBytes, randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { connect } from 'node:http2';
import { ADMIN, JOIN, startGateway } from '../../../apps/gateway/src/testing/gateway';
import { runDrover } from '../../support/drover';
import { eventually } from '../../support/eventually';
import { grpcClient, porep, proofFor, STATUS } from '../../support/grpc';
import { freePort } from '../../support/ports';
import { describeWith } from '../../support/programs';
import { jobWorker } from './job-worker';

describeWith('nats-server')('the dispatcher, called by an independent gRPC client', () => {
  let drover, address, curio, workers;

  beforeAll(async () => {
    address = `127.0.0.1:${await freePort()}`;
    const env = { DROVER_PROOF_LISTEN: address, DROVER_SPOOL_GB: '0.01' };
    drover = await startGateway([dispatcher, demand], env);
    await drover.admin.configure({ demand_interval_s: 1 });
    curio = grpcClient(address);
    workers = [];
    for (const label of ['a', 'b', 'c'])
      workers.push(await jobWorker(drover.workersUrl, JOIN, label));
  });
  afterAll(() => (curio.close(), drover.stop()));
  const expectEmptySpool = () =>
    eventually(async () => expect((await drover.admin.dispatcher()).spool_bytes).toBe(0));
  afterEach(expectEmptySpool);

  const expectJob = (request_id, fields) =>
    eventually(async () => {
      const { jobs } = await drover.admin.jobs();
      expect(jobs.find((job) => job.request_id === request_id)).toMatchObject(fields);
    });
  const alerts = async () =>
    (await drover.admin.alerts()).alerts.map(({ message }) => message).join();

  it('holds a call as demand, lends it under a new id, and returns its proof', async () => {
    const submit = porep(1, randomBytes(3e6));
    const call = curio.prove(submit);
    await eventually(async () =>
      expect(await drover.admin.demand()).toMatchObject({ source: 'dispatcher', pending: 1 }),
    );
    expect((await curio.call('GetStatus')).queues[0]).toEqual({
      proof_kind: 'porep-c2',
      pending: 1,
      in_progress: 0,
    });

    const job = await workers[0].take();
    expect(job.request_id).not.toBe(submit.request_id);
    await expectJob(submit.request_id, { state: 'proving', uuid: workers[0].uuid, attempts: 1 });
    await workers[0].answer(job);
    expect(await call).toMatchObject({
      job_id: submit.request_id,
      status: 1,
      proof: proofFor(submit),
    });
    expect(await curio.call('GetStatus')).toMatchObject({ total_proofs_completed: 1 });
  });

  it('tells apart two inputs under one id', async () => {
    const submits = [porep(2), porep(2)];
    const calls = submits.map((submit) => curio.prove(submit));
    const jobs = [await workers[0].take(), await workers[0].take()];
    for (const job of jobs.reverse()) await workers[0].answer(job);
    expect((await Promise.all(calls)).map(({ proof }) => proof)).toEqual(submits.map(proofFor));
  });

  it('keeps the loan of a call that Curio gave up, and its proof for the next', async () => {
    const submit = porep(3);
    const call = curio.prove(submit);
    const job = await workers[0].take();
    call.cancel();
    await expect(call).rejects.toMatchObject({ code: STATUS.CANCELLED });
    await eventually(async () =>
      expect((await curio.call('GetStatus')).queues[0].in_progress).toBe(0),
    );
    await workers[0].answer(job);
    expect((await curio.prove(submit)).proof).toEqual(proofFor(submit));
  });

  it("lets no worker reach another's loan, even with the same token", async () => {
    const [holder, thief] = workers;
    const submit = porep(4);
    const call = curio.prove(submit);
    const job = await holder.take();
    const guesses = [
      { uuid: holder.uuid, loan: randomUUID() },
      { uuid: holder.uuid, loan: job.request_id },
      { loan: job.loan },
    ];
    for (const guess of guesses) {
      expect((await thief.post('/jobs/input', guess)).status).toBe(404);
      await thief.post('/jobs/result', { ...guess, error: 'spoiled' });
    }
    await holder.answer(job);
    expect((await call).proof).toEqual(proofFor(submit));
    await expectJob(submit.request_id, { attempts: 1, failures: [] });
  });

  it('answers FAILED after three machines, with clean text, as `drover jobs` shows', async () => {
    const call = curio.prove(porep(5));
    const [first, second, third] = workers;
    await first.post('/jobs/result', { loan: (await first.take()).loan, reply: 'AAAAAAH/' });
    await second.answer(await second.take(), { status: 1, proof: Buffer.alloc(192) });
    await third.answer(await third.take(), { status: 2, error_message: 'bad\x1b[2J\ninput' });
    const error_message = 'It failed on three machines. The last said: bad [2J input';
    expect(await call).toMatchObject({ status: 2, error_message });
    await expectJob('porep-1000-5', {
      failures: [/not a ProveResponse/, /192 bytes, not 1920/, /bad/].map((text) => ({
        error: expect.stringMatching(text),
      })),
    });

    const env = { DROVER_URL: drover.operatorsUrl, DROVER_ADMIN_TOKEN: ADMIN };
    const { stdout } = await runDrover(['jobs', '--state', 'failed'], env);
    expect(stdout).toMatch(/^porep-1000-5 +failed +\w{8} +3 .* It failed on three machines/m);
  });

  it('refuses new calls while the spool is full, says so, and loses none that it holds', async () => {
    const held = [6, 7].map((sector) => porep(sector, randomBytes(4e6)));
    const calls = held.map((submit) => curio.prove(submit));
    for (const { request_id } of held) await expectJob(request_id, { state: 'waiting' });
    await expect(curio.prove(porep(8, randomBytes(4e6)))).rejects.toMatchObject({
      code: STATUS.RESOURCE_EXHAUSTED,
      details: expect.stringContaining('DROVER_SPOOL_GB'),
    });
    await eventually(async () => expect(await alerts()).toContain('no room'));

    const [worker] = workers;
    for (let left = 2; left > 0; left--) await worker.answer(await worker.take());
    expect((await Promise.all(calls)).map(({ proof }) => proof)).toEqual(held.map(proofFor));
    const next = curio.prove(porep(8));
    await worker.answer(await worker.take());
    await next;
    await eventually(async () => expect(await alerts()).not.toContain('no room'));
  });

  it.each([
    [
      'WindowPoSt',
      { proof_kind: 3, vanilla_proofs: Array(2349).fill(Buffer.alloc(9)) },
      'FAILED_PRECONDITION',
      'no PoSt',
    ],
    ['WinningPoSt', { proof_kind: 4 }, 'FAILED_PRECONDITION', 'no PoSt'],
    [
      'a market Snap',
      { proof_kind: 2, request_id: 'ps-snap-1-2-3' },
      'FAILED_PRECONDITION',
      'proof_kinds',
    ],
    ['an unknown kind', { proof_kind: 9 }, 'INVALID_ARGUMENT', 'no proof_kind 9'],
    ['a call with no id', { request_id: '' }, 'INVALID_ARGUMENT', 'no request_id'],
  ])('refuses %s at once', (_, fields, code, cause) =>
    expect(curio.prove({ ...porep(9), ...fields })).rejects.toMatchObject({
      code: STATUS[code],
      details: expect.stringContaining(cause),
    }),
  );

  it('answers the other methods with UNIMPLEMENTED', () =>
    expect(curio.call('GetMetrics')).rejects.toMatchObject({ code: STATUS.UNIMPLEMENTED }));

  describe('sent by hand,', () => {
    let session;
    beforeAll(() => void (session = connect(`http://${address}`)));
    afterAll(() => session.destroy());
    const open = (headers = {}) =>
      session.request({
        ':method': 'POST',
        ':path': `${SERVICE}/Prove`,
        'content-type': 'application/grpc',
        ...headers,
      });

    it.each([
      ['nothing', Buffer.alloc(0), 'INVALID_ARGUMENT', 'before its message began'],
      [
        'a message that is cut off',
        frame(randomBytes(99)).subarray(0, 50),
        'INVALID_ARGUMENT',
        'cut off after 45 of its 99',
      ],
      [
        'two messages',
        Buffer.concat([prefixFor(0), prefixFor(0)]),
        'INVALID_ARGUMENT',
        'more than one',
      ],
      ['JSON', Buffer.from('{"submit": {}}'), 'INVALID_ARGUMENT', 'not a gRPC message'],
      ['no ProveRequest', frame(Buffer.alloc(20, 255)), 'INVALID_ARGUMENT', 'not a ProveRequest'],
      ['a compressed message', Buffer.of(1, 0, 0, 0, 0), 'UNIMPLEMENTED', 'Compressed'],
    ])('%s gets a status and a cause', async (_, body, code, cause) => {
      const [headers] = await once(open().end(body).resume(), 'response');
      expect(headers).toMatchObject({
        'grpc-status': String(STATUS[code]),
        'grpc-message': expect.stringContaining(cause),
      });
    });

    it('a message past the limit is refused before it has been sent', async () => {
      const stream = open().resume();
      stream.write(prefixFor(200e6));
      const [headers] = await once(stream, 'response');
      expect(headers['grpc-status']).toBe(String(STATUS.RESOURCE_EXHAUSTED));
    });

    it('a call that is reset in mid-message leaves nothing behind', async () => {
      const stream = open().on('error', () => undefined);
      stream.write(frame(randomBytes(1e6)).subarray(0, 5e5));
      await eventually(async () => expect((await drover.admin.dispatcher()).spool_bytes).toBe(1e6));
      stream.destroy(new Error('Reset.'));
    });
  });

  it('has logged no error', () =>
    expect(drover.logged.filter(({ level }) => level === 'error')).toEqual([]));
});
