import { Bus } from '@drover/bus';
import { inPackage } from '@drover/config';
import { DEFAULT_SETTINGS } from '@drover/fleet';
import { gateway } from '@drover/gateway';
import { Market, serveMarket } from '@drover/simulator';
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { caller, freshEnv, runDrover, spawnDrover, startDrover } from '../../support/drover';
import { eventually } from '../../support/eventually';
import { startModel } from '../../support/model';
import { describeWith } from '../../support/programs';
import { SECRETS, startServices } from '../../support/services';

const HOSTILE = '\x1b]0;owned\x07\x1b[2J\x9b1m\u202eevil';
const CONTROLS = /[^\P{Cc}\n]|\p{Bidi_Control}/u;

let vast, model, drover, env, operator;

beforeAll(async () => {
  vast = await serveMarket(new Market({ machines: [{}, {}, {}, {}] }));
  model = await startModel(({ diagnosis }) => (diagnosis ? '{}' : `All is well. ${HOSTILE}`));
  // With no admin token in the environment, the commands must find it in the data folder.
  env = await freshEnv({
    ...{ DROVER_ADMIN_TOKEN: '', ...model.env },
    ...{ VAST_URL: vast.url, VAST_API_KEY: vast.key },
  });
  drover = await startDrover(env);
  operator = caller(env.DROVER_URL, inDataFolder('admin-token').trim());
  const settings = { image: 'prover', max_dph: 5 };
  await operator('PATCH /api/agent/config', settings);
});

afterAll(async () => {
  await drover?.stop();
  await Promise.all([vast?.close(), model?.stop()]);
});

const inDataFolder = (name) => readFileSync(join(env.DROVER_DATA_DIR, name), 'utf8');
const run = (...args) => runDrover(args.map(String), env);

async function said(...args) {
  const { code, stdout, stderr } = await run(...args);
  expect({ code, failure: code ? stderr : '' }).toEqual({ code: 0, failure: '' });
  expect(stdout + stderr).not.toMatch(CONTROLS);
  return stdout;
}

const json = async (...args) => JSON.parse(await said(...args, '--json'));
const linesOf = (text) =>
  text
    .split('\n')
    .slice(0, -1)
    .map((line) => JSON.parse(line));
const instance = async (uuid) => (await operator(`GET /api/instances/${uuid}`)).body;
const failure = (code, words) => ({ code, stdout: '', stderr: expect.stringContaining(words) });

async function runningWorker(label) {
  const { uuid } = (await drover.worker('POST /register', { label })).body;
  await drover.worker('POST /bench-done', { uuid, rate: 61.5 });
  await drover.worker('POST /running', { uuid });
  return uuid;
}

const pushLog = (uuid, body) =>
  fetch(`http://${env.DROVER_LISTEN}/api/log-push`, {
    method: 'POST',
    headers: { authorization: `Bearer ${env.DROVER_JOIN_TOKEN}`, 'x-instance-uuid': uuid },
    body,
  });

describeWith('nats-server')('the operator commands', () => {
  it('set and get settings, all or none', async () => {
    expect(await said('config', 'min_rate=40', 'wait_slo_s=90m')).toBe(
      'min_rate = 40\nwait_slo_s = 5400\n',
    );
    expect(await run('config', 'min_rate=41', 'mode=on')).toEqual(
      failure(2, 'mode cannot be "on"'),
    );
    await said('config', 'set', 'max_instances', 9);
    expect(await said('config', 'get', 'min_rate', 'max_instances')).toBe('40\n9\n');
    expect(await said('config')).toMatch(/^max_dph +5 +Cap on dollars per hour/m);
  });

  it('take a rental from its offer to its bill, and spend nothing unconfirmed', async () => {
    expect(await said('offers')).toMatch(/^1001 +101 +1x RTX 4090 +0\.500/m);
    expect(await run('launch', 1001)).toEqual(failure(7, '$0.50 an hour, or $12.00 a day'));
    expect(await run('launch', 1001, '--max-dph', 0.4, '-y')).toEqual(failure(6, 'costs $0.5 an'));
    expect(await run('launch', 9999, '-y')).toEqual(failure(6, 'not on the market'));
    expect(vast.model.rentals).toHaveLength(0);

    const { uuid } = await json(
      'launch',
      1001,
      '--max-per-proof',
      0.01,
      '--reason',
      'a trial',
      '-y',
    );
    const prefix = uuid.slice(0, 6);
    expect(await instance(uuid)).toMatchObject({ min_rate: 50, dph: 0.5 });
    expect(await said('status')).toMatch(
      new RegExp(`^${prefix}.* launching .* deadline in \\d+m( \\d+s)?$`, 'm'),
    );
    await eventually(async () => expect((await instance(uuid)).vast_id).not.toBeNull());
    expect(await run('drain', prefix, '-y')).toEqual(failure(6, 'has no work to finish'));
    expect(await run('kill', prefix)).toEqual(failure(7, 'add --yes'));
    expect(await json('kill', prefix, '--reason', 'enough', '-y')).toEqual({
      ok: true,
      killed: [uuid],
    });
    await eventually(async () => expect((await instance(uuid)).destroyed).toBe(true));

    expect(await said('why', prefix)).toMatch(
      /a trial[^]*rented[^]*destroyed[^]*Cause +manual: enough[^]*Bill +\$/,
    );
    const { vast_id } = await instance(uuid);
    expect(await json('why', `C.${vast_id}`)).toMatchObject({ uuid, cause: 'manual' });
    expect(await said('costs', '--by', 'machine')).toMatch(/^101 +RTX 4090 +1 /m);
    expect(await said('costs', '--from', '2d', '--to', '1d')).toContain('Nothing was spent.');
    expect(await said('costs', '--by', 'instance', '--csv')).toContain(`\n${uuid},`);
  });

  it('bid for an offer, show it outbid, and raise the bid', async () => {
    const deploy = (bid) => operator('POST /api/deploy', { offer_id: 1004, bid });
    expect(await said('offers')).toMatch(/^1004 .* 0\.500 +0\.270 /m);
    expect(await run('launch', 1004, '--bid', 0.3)).toEqual(failure(7, '$0.35 an hour'));
    expect(await run('launch', 1004, '--bid', 0.2, '-y')).toEqual(failure(6, 'under the floor'));
    for (const bid of [-1, 0, '0.3', 500]) {
      expect(await deploy(bid)).toMatchObject({
        status: 400,
        body: { error: expect.stringMatching(/^bid:? must be/) },
      });
    }

    const { uuid, instance_id } = await json('launch', 1004, '--bid', 0.3, '-y');
    expect(await instance(uuid)).toMatchObject({
      bid: 0.3,
      outbid: false,
      dph: expect.closeTo(0.35),
    });
    const { machine } = vast.model.rentals.find(({ id }) => id === instance_id);
    vast.model.addRival(Date.now(), machine, 0.32);
    await operator('PATCH /api/agent/config', { monitor_interval_s: 1 });
    await eventually(async () =>
      expect(await instance(uuid)).toMatchObject({ outbid: true, min_bid: expect.any(Number) }),
    );
    expect(await said('status')).toMatch(
      /^Bids +0 winning, 1 outbid[^]* outbid .* 0\.300 .*disk only, min bid 0\.32/m,
    );
    for (const path of ['/api/fleet', '/api/roster', '/api/dashboard']) {
      const { instances } = (await operator(`GET ${path}`)).body;
      expect(instances).toContainEqual(expect.objectContaining({ uuid, bid: 0.3, outbid: true }));
    }
    expect((await operator('GET /metrics')).body).toMatch(/^drover_bids\{state="outbid".*\} 1$/m);

    expect((await operator('POST /api/bid', { uuid, bid: 0.31 })).body.code).toBe('bid_too_low');
    await said('bid', uuid, 0.34, '-y');
    await eventually(async () =>
      expect(await instance(uuid)).toMatchObject({ bid: 0.34, outbid: false }),
    );
    expect(await said('why', uuid)).toMatch(
      /with a bid of \$0\.3:[^]*outbid[^]*bid_changed[^]*resumed/,
    );
    await operator('POST /api/kill', { uuid });
    await operator('PATCH /api/agent/config', {
      monitor_interval_s: DEFAULT_SETTINGS.monitor_interval_s,
    });
  });

  it('hold, release, drain and take back a worker', async () => {
    const uuid = await runningWorker('steered');
    const { until } = await json('hold', uuid, '--for', '2h');
    expect(Date.parse(until) - Date.now()).toBeGreaterThan(7_000_000);
    expect((await instance(uuid)).held_until).toBe(until);
    await said('hold', uuid, '--release');
    await said('drain', uuid, '--yes');
    expect(await instance(uuid)).toMatchObject({ held_until: null, state: 'draining' });
    await said('drain', uuid, '--take-back');
    expect((await instance(uuid)).state).toBe('running');
  });

  it('kill nothing for a prefix that is empty, unknown or shared', async () => {
    // Seventeen uuids cannot all begin differently.
    const uuids = [];
    for (let n = 0; n < 17; n++)
      uuids.push((await drover.worker('POST /register', { label: `w${n}` })).body.uuid);
    const [shared] = uuids.find(([first], n) => uuids.findIndex(([other]) => other === first) < n);
    expect(await run('kill', '', '-y')).toEqual(failure(2, 'The uuid is empty'));
    expect(await run('kill', shared, '-y')).toEqual(failure(2, 'Give more of it'));
    expect(await run('kill', uuids[0], 'zz', '-y')).toEqual(failure(5, 'No uuid begins with "zz"'));
    const { instances } = await json('status');
    const registered = instances.filter(({ state }) => state === 'registered');
    expect(registered.map(({ uuid }) => uuid)).toEqual(expect.arrayContaining(uuids));
  });

  it("keep strangers' words from driving the terminal", async () => {
    const uuid = await runningWorker(HOSTILE);
    await pushLog(uuid, `Out of memory: Killed process 7 ${HOSTILE}`);
    const { id } = await json('notes', 'add', 102, HOSTILE);
    expect(await said('logs', uuid)).toContain('evil');
    expect(await said('diagnose', uuid)).toMatch(/memory_watchdog[^]*evil/);
    for (const args of [
      ['status'],
      ['events', '--uuid', uuid],
      ['why', uuid],
      ['notes', 102],
      ['offers'],
    ]) {
      expect(await said(...args)).toContain('evil');
    }
    expect((await json('notes')).notes).toMatchObject([{ id, note: HOSTILE }]);
    await said('notes', 'remove', id, '-y');
    expect((await operator('GET /api/machine-notes')).body.notes).toEqual([]);
  });

  it("wait for the agent's answer, and withdraw the message", async () => {
    expect(await said('ask', 'How', 'are', 'we?')).toContain('All is well.');
    const [{ id, text }] = (await json('instructions')).instructions;
    expect(text).toBe('How are we?');
    await said('instructions', 'withdraw', id);
    expect((await operator('GET /api/agent/instructions')).body.instructions).toEqual([]);
  });

  it('kill all, approve and reject launches, and ask before a ban destroys a worker', async () => {
    expect(await run('kill', '--all')).toEqual(failure(7, 'Destroy the whole fleet'));
    expect((await json('kill', '--all', '-y')).killed.length).toBeGreaterThan(0);

    model.script = () => ({ status: 400 });
    await operator('POST /api/demand', { pending: 500 });
    await operator('PATCH /api/agent/config', {
      mode: 'approve',
      agent_interval_s: 1,
      min_proofs_hr: 70,
      target_proofs_hr: 70,
    });
    const [one, other] = await eventually(async () => {
      const { actions } = (await operator('GET /api/agent/actions?status=pending')).body;
      expect(actions.length).toBeGreaterThan(1);
      return actions;
    });
    expect(await said('actions')).toMatch(
      new RegExp(`^${one.id} .* pending +launch offer ${one.offer_id}`, 'm'),
    );
    expect(await run('actions', 'approve', one.id, other.id)).toEqual(
      failure(7, ` and action ${other.id}: launch offer ${other.offer_id}`),
    );
    const { uuid } = await json('actions', 'approve', one.id, '-y');
    expect(await run('actions', 'reject', other.id, 9999)).toEqual(
      failure(5, `Action ${other.id} is rejected.\nStopped at action 9999.`),
    );
    await operator('PATCH /api/agent/config', { mode: 'observe', agent_interval_s: 300 });
    // A run is recorded after its actions.
    await eventually(async () => expect(await said('why', uuid)).toMatch(/^Run +the planner/m));

    expect(await run('ban', one.machine_id)).toEqual(failure(7, 'destroy its 1 live worker'));
    expect(await json('ban', one.machine_id, '--reason', 'ECC', '-y')).toEqual({
      ok: true,
      killed: [uuid],
    });
    expect(await said('ban')).toMatch(new RegExp(`^${one.machine_id} .* ECC$`, 'm'));
    await said('unban', one.machine_id);
    expect((await operator('GET /bad-host')).body).toEqual([]);
  });

  it('show a freeze and an alert, confirm the one and acknowledge the other', async () => {
    const [, password] = /password: "(\w+)"/.exec(inDataFolder('nats-server.conf'));
    const [, address] = /client connections on (\S+)/.exec(inDataFolder('nats-server.log'));
    const bus = await Bus.connect({ url: `nats://drover:${password}@${address}`, name: 'test' });
    await bus.commands.send('service.alert', {
      key: 'test',
      severity: 'critical',
      message: 'The roof leaks.',
    });
    await bus.commands.send('agent.used_tokens', { input: 40, output: 2, key: 'test' });
    await bus.commands.send('service.freeze', { key: 'test', reason: 'it was restored' });
    await bus.close();
    // The gateway did not send these, so its reads do not wait for them.
    await eventually(async () =>
      expect((await operator('GET /api/overview')).body.frozen).not.toBeNull(),
    );
    expect(await said('status')).toMatch(
      /^Tokens +\d+ today of 2000000$[^]*^Frozen: it was restored/m,
    );
    const [, id] = /^(\d+) +critical .* new +The roof leaks\.$/m.exec(await said('alerts'));
    await said('alerts', 'ack', id);
    expect((await operator('GET /api/agent/alerts')).body.alerts).toContainEqual(
      expect.objectContaining({ id: Number(id), acked: true }),
    );
    // The last listing may still show the rental that the ban ended.
    await eventually(async () =>
      expect((await operator('GET /api/confirm')).body.differences).toEqual([]),
    );
    expect(await json('confirm', '-y')).toEqual({
      ok: true,
      was_frozen: true,
      frozen: 'it was restored',
      listed_at: expect.any(String),
      matching: 0,
      differences: [],
      total_dph: 0,
    });
    expect((await operator('GET /api/overview')).body.frozen).toBeNull();
  });

  it('say which token is wrong, and let a viewer only look', async () => {
    const viewer = { DROVER_URL: env.DROVER_URL, DROVER_VIEWER_TOKEN: env.DROVER_VIEWER_TOKEN };
    const [wrong, none, looks, changes, workersPort] = await Promise.all([
      runDrover(['status'], { ...env, DROVER_ADMIN_TOKEN: 'a-stale-token' }),
      runDrover(['events', '--follow'], { DROVER_URL: env.DROVER_URL }),
      runDrover(['config', 'max_dph'], { ...viewer, DROVER_PUBLIC_URL: 'only services read this' }),
      runDrover(['config', 'max_dph=9'], viewer),
      runDrover(['status'], { ...env, DROVER_URL: env.DROVER_PUBLIC_URL }),
    ]);
    expect(wrong).toEqual(failure(4, 'does not accept the token in DROVER_ADMIN_TOKEN'));
    expect(none).toEqual(failure(4, 'There is no token'));
    expect(looks).toEqual({ code: 0, stdout: '5\n', stderr: '' });
    expect(changes).toEqual(failure(4, 'Set DROVER_ADMIN_TOKEN'));
    expect(workersPort).toEqual(failure(3, "is not Drover's port for operators"));
  });

  it('take a closed pipe for no error', async () => {
    const following = spawnDrover(['events', '--follow'], env);
    following.child.stdout.destroy();
    // Should it have printed the old events already, it learns of the pipe with the next one.
    await operator('PATCH /api/agent/config', { disk_gb: 249 });
    expect(await following.exited).toMatchObject({ code: 0, stderr: '' });
  });

  it('find nothing amiss with the doctor', async () => {
    model.script = () => 'ready';
    await operator('PATCH /api/agent/config', { target_proofs_hr: 70 });
    const { ok, checks } = await json('doctor');
    const healthy = checks.filter(({ status }) => status === 'ok').map(({ name }) => name);
    expect(ok).toBe(true);
    expect(healthy).toEqual(
      expect.arrayContaining(['drover', 'database', 'public_url', 'vast', 'model', 'settings']),
    );
  });

  it('are told by the doctor of an objective that is shorter than a boot, and what meets it', async () => {
    await operator('POST /api/kill-all', {});
    await operator('PATCH /api/agent/config', { wait_slo_s: 60 });
    const { status, message, fix } = (await json('doctor')).checks.find(
      ({ name }) => name === 'objective',
    );
    expect([status, message]).toEqual([
      'warning',
      expect.stringMatching(/shorter than a boot.*at about \$[\d.]+ an hour/),
    ]);

    await said('config', .../`drover config (.*)`/.exec(fix)[1].split(' '));
    expect((await operator('GET /api/objective')).body).toEqual({ unmet: null });
  });

  it('filter events, and follow them and a log through a restart without a gap', async () => {
    const uuid = await runningWorker('followed');
    await pushLog(uuid, 'one\ntwo');
    await operator('PATCH /api/agent/config', { disk_gb: 251 });
    const [last, ...more] = linesOf(
      await said('events', '--type', 'settings', '--tail', 1, '--json'),
    );
    expect([last.data.changes, more]).toEqual([{ disk_gb: 251 }, []]);

    const following = spawnDrover(
      ['events', '--follow', '--json', '--after', `${last.seq - 1}`],
      env,
    );
    const logs = spawnDrover(['logs', uuid, '--follow', '--tail', '1'], env);
    try {
      await operator('PATCH /api/agent/config', { disk_gb: 252 });
      await following.printed(/"disk_gb":252/);
      await logs.printed(/two\n/);
      await drover.stop();
      for (const { output } of [following, logs]) {
        await eventually(() => expect(output.stderr).toContain('connection is lost'));
      }
      drover = await startDrover(env);
      await pushLog(uuid, 'two\nthree');
      await operator('PATCH /api/agent/config', { disk_gb: 253 });
      await following.printed(/"disk_gb":253.*\n/);
      await logs.printed(/three\n/);
    } finally {
      await Promise.all([following.stop(), logs.stop()]);
    }
    expect(logs.output.stdout.match(/\w+$/gm)).toEqual(['two', 'two', 'three']);
    const seqs = linesOf(following.output.stdout).map(({ seq }) => seq);
    expect(seqs).toEqual(seqs.map((_, n) => last.seq + n));
    expect(following.output.stderr).toMatch(/connection is lost[^]*Connected again/);
  });
});

describeWith('nats-server', 'python3')('on a terminal', () => {
  const IN_TERMINAL =
    'import os, pty, sys; sys.exit(os.waitstatus_to_exitcode(pty.spawn(sys.argv[1:])))';

  it.each([
    ['\r', 7, 'running'],
    ['\x03', 7, 'running'],
    ['y\r', 0, 'killed'],
  ])(
    'a kill that is answered %j exits with %d, and the worker is %s',
    async (keys, code, state) => {
      const uuid = await runningWorker(`answered ${JSON.stringify(keys)}`);
      const command = [process.execPath, inPackage('apps/cli/bin/drover.js'), 'kill', uuid];
      const child = spawn('python3', ['-c', IN_TERMINAL, ...command], {
        env: { ...env, PATH: process.env.PATH },
        cwd: env.DROVER_DATA_DIR,
      });
      let screen = '';
      child.stdout.on('data', (text) => (screen += text));
      const closed = once(child, 'close');
      await eventually(() => expect(screen).toContain('[y/N]'));
      child.stdin.write(keys);
      expect((await closed)[0]).toBe(code);
      expect((await instance(uuid)).state).toBe(state);
    },
  );
});

describeWith('nats-server')('with no read model', () => {
  it('gives orders, asks their questions and lists the open alerts', async () => {
    const services = await startServices([gateway]);
    try {
      const { workersUrl, operatorsUrl } = services.apps.gateway;
      const env = { ...SECRETS, DROVER_URL: operatorsUrl };
      const run = (...args) => runDrover(args, env);
      const worker = caller(workersUrl, SECRETS.DROVER_JOIN_TOKEN);
      const { uuid } = (await worker('POST /register', { label: 'stuck' })).body;
      const prefix = uuid.slice(0, 8);
      await services.send('service.alert', { key: 'a', severity: 'warning', message: 'Trouble.' });

      expect((await run('alerts')).stdout).toContain('Trouble.');
      expect(await run('hold', prefix)).toMatchObject({ code: 0 });
      expect(await run('kill', '--all')).toEqual(failure(7, 'whole fleet (1 instance, $0'));
      expect(await run('kill', prefix)).toEqual(failure(7, `${prefix} (stuck, registered)?`));
      expect((await run('kill', prefix, '-y')).stdout).toBe(`Killed ${uuid}.\n`);
      expect(await run('kill', prefix)).toEqual(failure(7, `${prefix} (ended)?`));
    } finally {
      await services.stop();
    }
  });
});
