import { SUBJECTS } from '@drover/bus';
import { inPackage, newInstanceToken } from '@drover/config';
import { readFileSync } from 'node:fs';
import { connect } from 'node:net';
import { eventually } from '../../../../test/support/eventually';
import { gateway } from '..';
import { LIMITS } from '../limits';
import { ADMIN, call, JOIN, startGateway } from '../testing/gateway';
import { WorkerReports } from './reports';

const NOBODY = '00000000-0000-4000-8000-000000000000';

let drover;
beforeAll(async () => (drover = await startGateway()));
afterAll(() => drover.stop());

const push = (uuid, text, token = JOIN) =>
  call(drover.workersUrl, token, 'POST', '/api/log-push', text, { 'x-instance-uuid': uuid });

describe("a killed worker's label", () => {
  const label = 'restarted';
  const registrations = async () =>
    (await drover.bus.log.read()).filter(({ data }) => data.label === label && data.from === null);
  const killNext = async () => {
    const { uuid } = await drover.worker.register({ label });
    await drover.admin.kill({ uuid });
  };

  it('goes to a worker that restarts', async () => {
    await killNext();
    await killNext();
    expect(await registrations()).toHaveLength(2);
  });

  it.each([null, 1])('does not go to a late command that replaces %s', async (replaces) => {
    const late = { caller: { auth: 'join' }, label, replaces };
    const { refusal } = await drover.bus.commands.send('worker.register', late);
    expect(refusal.code).toBe('label_freed');
  });

  it('does not go to a request whose sender has hung up, as a paused gateway finds it', async () => {
    const register = jest.spyOn(WorkerReports.prototype, 'register');
    const body = JSON.stringify({ label });
    const headers = `Host: drover\r\nAuthorization: Bearer ${JOIN}\r\nContent-Length: ${body.length}`;
    connect(Number(new URL(drover.workersUrl).port), '127.0.0.1')
      .end(`POST /register HTTP/1.1\r\n${headers}\r\n\r\n${body}`)
      .resume();

    await eventually(() => expect(register).toHaveBeenCalled());
    await expect(register.mock.results[0].value).rejects.toMatchObject({ status: 503 });
    register.mockRestore();
    expect(await registrations()).toHaveLength(2);
  });
});

describe('tokens', () => {
  const register = (url, token, headers) =>
    call(url, token, 'POST', '/register', { label: 'legacy' }, headers);

  it.each([null, 'wrong', ADMIN, newInstanceToken(NOBODY)])('refuses %s', async (token) => {
    const { status, headers, body } = await register(drover.workersUrl, token);
    expect([status, headers.get('www-authenticate')]).toEqual([401, 'Bearer']);
    expect(body.error).toContain('join token');
  });

  it('admits no token where legacy workers are allowed, but never a wrong one', async () => {
    const legacy = await drover.run(gateway, { DROVER_LEGACY_WORKERS: 'true' });
    const { workersUrl, operatorsUrl } = await legacy.active;
    expect((await register(workersUrl, null)).status).toBe(200);
    expect((await register(workersUrl, 'wrong')).status).toBe(401);
    expect((await register(workersUrl, null, { authorization: 'Basic eDp5' })).status).toBe(401);
    expect((await call(operatorsUrl, null, 'GET', '/status')).status).toBe(401);
    await legacy.stop();
  });

  it('lets a worker with no token register on its own port, and go on by its uuid', async () => {
    const DROVER_PUBLIC_URL = 'https://drover.example';
    const both = await drover.run(gateway, {
      DROVER_LEGACY_LISTEN: '127.0.0.1:0',
      DROVER_PUBLIC_URL,
    });
    const { workersUrl, legacyUrl } = await both.active;
    expect((await register(workersUrl, null)).status).toBe(401);
    const { uuid } = (await register(legacyUrl, null)).body;
    await both.stop();

    const beat = async (uuid) =>
      (await call(drover.workersUrl, null, 'POST', '/heartbeat', { uuid, prover_up: true })).status;
    expect([await beat(uuid), (await push(uuid, 'a line', null)).status]).toEqual([200, 204]);
    const others = [NOBODY, 'a.>', await drover.boot('joined'), (await drover.adopt(8000)).uuid];
    for (const other of others) {
      expect([await beat(other), (await push(other, 'a line', null)).status]).toEqual([401, 401]);
    }
    await drover.admin.kill({ uuid });
    await eventually(async () => expect(await beat(uuid)).toBe(401));
  });

  it('does not start with a public port that admits anyone', async () => {
    const env = { DROVER_LEGACY_WORKERS: 'true', DROVER_PUBLIC_URL: 'https://drover.example' };
    await expect(drover.run(gateway, env)).rejects.toThrow(/would admit anyone.*--legacy-listen/);
  });

  it("keeps an instance's token from speaking for another, in logs too", async () => {
    const uuid = await drover.boot('victim');
    await push(uuid, 'its own line');
    const beat = { uuid, prover_up: true, gave_up: true };
    const { token: other } = await drover.adopt(8001);
    expect((await call(drover.workersUrl, other, 'POST', '/heartbeat', beat)).status).toBe(403);
    expect((await push(uuid, 'forged', other)).status).toBe(403);
    expect(await drover.admin.instanceLogs({ uuid })).toMatchObject([{ text: 'its own line' }]);
  });

  it('serves the script and health to anyone, and no route of the other port', async () => {
    const script = await call(drover.workersUrl, null, 'GET', '/worker.sh');
    expect(script.body).toBe(readFileSync(inPackage('infra/worker/worker.sh'), 'utf8'));
    expect((await call(drover.workersUrl, null, 'GET', '/healthz')).status).toBe(200);
    expect((await call(drover.workersUrl, ADMIN, 'GET', '/status')).status).toBe(404);
    expect((await call(drover.operatorsUrl, JOIN, 'POST', '/register', {})).status).toBe(404);
  });
});

describe('bad input', () => {
  let uuid;
  beforeAll(async () => ({ uuid } = await drover.worker.register({ label: 'careless' })));
  const deep = JSON.parse(`${'{"a":'.repeat(40)}1${'}'.repeat(40)}`);

  it.each([
    ['/bench-done', {}, 400, /^rate: is required/],
    ['/bench-done', { rate: -1 }, 400, /^rate: /],
    ['/bench-done', { rate: null }, 400, /^rate: /],
    ['/bench-done', { uuid: 'a.>', rate: 1 }, 400, /^uuid: /],
    ['/running', {}, 409, /benchmark/],
    ['/heartbeat', { prover_up: 'yes' }, 400, /^prover_up: /],
    ['/heartbeat', { prover_up: true, cuzk: deep }, 400, /^cuzk: is nested/],
    ['/heartbeat', { uuid: NOBODY, prover_up: true }, 404, /register/],
    ['/register', { label: 'x'.repeat(300) }, 400, /^label: /],
    ['/register', { label: 'x'.repeat(3e6) }, 413, /128 KiB/],
  ])('case %#: %s records nothing, and says why', async (path, fields, status, cause) => {
    const head = await drover.bus.log.head();
    expect(await drover.asWorker('POST', path, { uuid, ...fields })).toMatchObject({
      status,
      body: { error: expect.stringMatching(cause) },
    });
    expect(await drover.bus.log.head()).toBe(head);
  });

  it.each(['application/x-www-form-urlencoded', 'text/plain', 'no type at all'])(
    'reads JSON that is sent as %s',
    async (type) => {
      const headers = { 'content-type': type };
      const { body } = await drover.asWorker(
        'POST',
        '/register',
        '\uFEFF{"label":"careless"}',
        headers,
      );
      expect(body.uuid).toBe(uuid);
    },
  );
});

describe('heartbeats and logs', () => {
  it('answers with the directive, and keeps the figures', async () => {
    const uuid = await drover.boot('beating');
    const beat = { uuid, prover_up: true, busy: true, cuzk: { uptime_secs: 7 } };
    await expect(drover.admin.cuzkStatus({ uuid })).rejects.toMatchObject({ status: 404 });
    expect(await drover.worker.heartbeat(beat)).toEqual({ ok: true, directive: 'run' });
    expect(await drover.admin.cuzkStatus({ uuid })).toEqual({ uptime_secs: 7 });
    await drover.admin.drain({ uuid });
    expect((await drover.worker.heartbeat(beat)).directive).toBe('drain');
    await drover.admin.kill({ uuid });
    expect((await drover.worker.heartbeat(beat)).directive).toBe('stop');
  });

  it('keeps a long push in order', async () => {
    const uuid = await drover.boot('chatty');
    const lines = Array.from({ length: 5000 }, (_, n) => `line ${n} of the prover's log`);
    expect((await push(uuid, lines.join('\n'))).status).toBe(204);
    const kept = await drover.admin.instanceLogs({ uuid, tail: 10_000 });
    expect(kept.map(({ text }) => text)).toEqual(lines);
    expect((await push(uuid, 'x'.repeat(LIMITS.logPushBytes + 1))).status).toBe(413);
  });

  it('keeps only the vitals of heartbeats over the rate limit, and answers them all', async () => {
    const uuid = await drover.boot('bloated');
    const beat = (cuzk) =>
      drover.asWorker('POST', '/heartbeat', `{"uuid":"${uuid}","prover_up":true,"cuzk":${cuzk}}`);
    const stored = () => drover.bus.telemetry.read({ filter: SUBJECTS.telemetry(uuid) });
    await beat(`{"a":[${Array(8000).fill('1e20').join()}]}`);
    for (let n = 0; n < 30; n++) {
      expect((await beat(`{"a":"${'x'.repeat(130_000)}"}`)).body.directive).toBe('run');
    }

    const beats = (await stored()).map(({ value }) => value);
    const vitals = { prover_up: true, time: expect.any(String) };
    expect([beats.length, beats[0], beats.at(-1)]).toEqual([31, vitals, vitals]);
    expect(JSON.stringify(beats).length).toBeLessThan(1.3 * 2 ** 20);
  });

  it("keeps a killed worker's last lines, and nothing once its rental is gone", async () => {
    const { uuid, token } = await drover.adopt(8002);
    const asIt = (path, body) => call(drover.workersUrl, token, 'POST', path, body);
    await asIt('/register', { label: 'C.8002' });
    await drover.admin.kill({ uuid });
    await push(uuid, 'its last words', token);
    await drover.send('market.look_up', { vast_id: 8002, rental: null });
    expect((await drover.admin.roster({ prefix: uuid })).ended).toEqual([uuid]);

    expect((await asIt('/heartbeat', { uuid, prover_up: true })).body.directive).toBe('stop');
    expect((await push(uuid, 'too late', token)).status).toBe(204);
    expect(await drover.admin.instanceLogs({ uuid })).toMatchObject([{ text: 'its last words' }]);
    expect(await drover.bus.telemetry.last(SUBJECTS.telemetry(uuid))).toBeNull();
  });

  it('stores nothing for an unknown uuid', async () => {
    expect((await push(NOBODY, 'hello')).status).toBe(404);
    expect(await drover.bus.logs.last(SUBJECTS.instanceLogs(NOBODY))).toBeNull();
  });
});

describe('a worker that floods', () => {
  /** Repeats a call, twenty at a time, until one is refused. */
  async function flood(send) {
    for (let sent = 0; ; sent += 20) {
      const answers = await Promise.all(Array.from({ length: 20 }, send));
      const refused = answers.find(({ status }) => status === 429);
      if (refused) return { ...refused, sent };
    }
  }

  it('is refused, while one that shares its token and address is not', async () => {
    const [loud, quiet] = [await drover.boot('loud'), await drover.boot('quiet')];
    const { sent, headers, body } = await flood(() => push(loud, ''));
    expect(sent).toBeGreaterThanOrEqual(LIMITS.worker.requests.burst - 40);
    expect(Number(headers.get('retry-after'))).toBeGreaterThan(0);
    expect(body.error).toContain('requests from this worker');
    expect((await drover.worker.heartbeat({ uuid: quiet, prover_up: true })).ok).toBe(true);
  });

  it('runs out of room for logs, and can still send heartbeats', async () => {
    const uuid = await drover.boot('verbose');
    const { body } = await flood(() => push(uuid, `${'x'.repeat(999)}\n`.repeat(250)));
    expect(body.error).toContain('bytes of logs from this worker');
    expect((await drover.worker.heartbeat({ uuid, prover_up: true })).ok).toBe(true);
  });
});
