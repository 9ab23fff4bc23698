import { once } from 'node:events';
import {
  chmodSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  rmSync,
  statSync,
  writeFileSync,
} from 'node:fs';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { caller, freshEnv, runDrover, startDrover } from '../support/drover';
import { eventually } from '../support/eventually';
import { describeWith } from '../support/programs';

describeWith('nats-server')('drover up', () => {
  let drover;
  afterEach(() => drover?.stop());

  async function memory() {
    const { body: fleet } = await drover.operator('GET /api/fleet');
    const { body: thread } = await drover.operator('GET /api/agent/thread');
    const lasting = ({ uuid, label, state, bench_rate, kill_cause }) => ({
      uuid,
      label,
      state,
      bench_rate,
      kill_cause,
    });
    return { instances: fleet.instances.map(lasting), thread: thread.entries };
  }

  it('has the same fleet and thread after kill -9, and after losing its read model', async () => {
    const env = await freshEnv();
    drover = await startDrover(env);
    for (const [label, rate] of Object.entries({ fast: 80, slow: 10 })) {
      const { uuid } = (await drover.worker('POST /register', { label })).body;
      await drover.worker('POST /bench-done', { uuid, rate });
      await drover.worker('POST /running', { uuid });
    }
    await drover.printed(/params_done → killed/);
    const before = await memory();
    expect(before.instances.map(({ state }) => state).sort()).toEqual(['killed', 'running']);

    await drover.stop('SIGKILL');
    drover = await startDrover(env);
    expect(await memory()).toEqual(before);

    expect(await drover.stop()).toMatchObject({ code: 0, stderr: '' });
    const files = readdirSync(env.DROVER_DATA_DIR).filter((name) => name.startsWith('read-model'));
    expect(files).not.toEqual([]);
    for (const name of files) rmSync(join(env.DROVER_DATA_DIR, name));
    drover = await startDrover(env);
    expect(await memory()).toEqual(before);

    // The notifier has caught up once it writes this, so it has repeated nothing.
    await drover.operator('PATCH /api/agent/config', { min_rate: 31 });
    await eventually(async () =>
      expect((await memory()).thread.slice(before.thread.length)).toMatchObject([
        { text: expect.stringMatching(/^\[Config change\]/) },
      ]),
    );
  });

  it('keeps its own admin token and its files to itself, and refuses a second Drover', async () => {
    const env = await freshEnv({ DROVER_ADMIN_TOKEN: '' });
    const inFolder = (name) => join(env.DROVER_DATA_DIR, name);
    chmodSync(env.DROVER_DATA_DIR, 0o755);
    for (const name of ['jetstream', 'spool']) mkdirSync(inFolder(name), { mode: 0o755 });
    for (const name of ['nats-server.log', 'mine']) writeFileSync(inFolder(name), '');
    drover = await startDrover(env);
    const [, tokenFile] = await drover.printed(/#token=<the contents of (.*)>/);
    const token = readFileSync(tokenFile, 'utf8').trim();

    const second = await runDrover(
      ['up'],
      await freshEnv({ DROVER_DATA_DIR: env.DROVER_DATA_DIR }),
    );

    expect(second).toMatchObject({
      code: 1,
      stderr: expect.stringMatching(/^.*already running.*\n$/),
    });
    expect((await caller(env.DROVER_URL, token)('GET /api/fleet')).status).toBe(200);
    const shared = readdirSync(env.DROVER_DATA_DIR).filter(
      (name) => statSync(inFolder(name)).mode & 0o077,
    );
    expect(shared).toEqual(['mine', 'proofs.sock']);

    const status = (DROVER_URL) => runDrover(['status'], { ...env, DROVER_URL });
    expect((await status(env.DROVER_URL.replace('127.0.0.1', 'localhost'))).code).toBe(0);
    const received = [];
    const stranger = createServer(({ headers }, reply) => {
      received.push(headers.authorization);
      reply.writeHead(401).end();
    });
    async function callStranger(port) {
      await once(stranger.listen(port, '127.0.0.1'), 'listening');
      expect((await status(`http://127.0.0.1:${stranger.address().port}`)).code).toBe(4);
      await once(stranger.close(), 'close');
    }
    await callStranger(0);
    const { stdout, stderr } = await drover.stop('SIGKILL');
    await callStranger(Number(new URL(env.DROVER_URL).port));
    expect(new Set(received)).toEqual(new Set([`Bearer ${env.DROVER_VIEWER_TOKEN}`]));
    expect(stdout + stderr).not.toContain(token);
  });

  it.each([
    ['a bad value', { DROVER_LISTEN: 'everywhere' }, 'DROVER_LISTEN'],
    ['an unreachable NATS', { DROVER_NATS_URL: 'nats://127.0.0.1:1' }, 'NATS'],
    [
      'an unreachable database',
      { DROVER_DATABASE_URL: 'postgres://127.0.0.1:1/x' },
      'DROVER_DATABASE_URL',
    ],
  ])('stops with one line for %s', async (_, env, named) => {
    const { code, stderr } = await runDrover(['up'], await freshEnv(env));

    expect([code, stderr]).toEqual([
      1,
      expect.stringMatching(new RegExp(`^drover: .*${named}.*\n$`)),
    ]);
  });

  it('stops with one line for a port in use', async () => {
    const squatter = createServer().listen(0, '127.0.0.1');
    await once(squatter, 'listening');
    const address = `127.0.0.1:${squatter.address().port}`;

    const { code, stderr } = await runDrover(['up', '--ui-listen', address], await freshEnv());
    squatter.close();

    expect([code, stderr]).toEqual([
      1,
      expect.stringMatching(new RegExp(`^drover: .*${address}.*\n$`)),
    ]);
  });
});
