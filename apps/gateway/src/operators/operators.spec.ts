import { OPERATOR_ROUTES } from '@drover/api';
import { SUBJECTS } from '@drover/bus';
import { notifier } from '@drover/notifier';
import { provisioner } from '@drover/provisioner';
import { Market, serveMarket } from '@drover/simulator';
import { randomUUID } from 'node:crypto';
import { eventually } from '../../../../test/support/eventually';
import { call, checkedClient, JOIN, startGateway, VIEWER } from '../testing/gateway';

const SETTINGS = { image: 'prover:1', max_dph: 5, monitor_interval_s: 1 };

let market, server, drover, admin;
beforeAll(async () => {
  market = new Market({ machines: Array.from({ length: 9 }, () => ({})) });
  server = await serveMarket(market);
  drover = await startGateway([notifier, provisioner], {
    VAST_URL: server.url,
    VAST_API_KEY: server.key,
    DROVER_PUBLIC_URL: 'http://127.0.0.1:1',
  });
  ({ admin } = drover);
});
afterAll(async () => {
  await drover.stop();
  await server.close();
});

const rowOf = async (uuid, query) =>
  (await admin.fleet(query)).instances.find((row) => row.uuid === uuid);

/** Launches an offer, and takes its worker to `running` with its own token. */
async function launch(offer_id, label = 'worker') {
  const { uuid, instance_id } = await admin.deploy({ offer_id });
  const token = market.rentals.find(({ id }) => id === instance_id).order.env.DROVER_TOKEN;
  const worker = checkedClient({ url: drover.workersUrl, token });
  await worker.register({ label });
  await worker.benchDone({ uuid, rate: 65 });
  await worker.running({ uuid });
  return { uuid, instance_id, worker };
}

describe('a new install', () => {
  it('says what is still to be set, and that demand is unknown', async () => {
    const { setup, demand } = await admin.overview();
    const open = setup.filter(({ done }) => !done).map(({ key }) => key);
    expect(open).toEqual(['image', 'budget', 'target', 'curio', 'demand', 'mode']);
    expect(demand).toMatchObject({ pending: null, stale: true });
    await expect(admin.deploy({ offer_id: 1001 })).rejects.toMatchObject({ code: 'no_image' });
  });

  it('needs a token on every route but two, and a higher role for every change', async () => {
    const open = [];
    for (const { method, path } of Object.values(OPERATOR_ROUTES)) {
      const status = async (token) =>
        (await call(drover.operatorsUrl, token, method, path.replace(/{\w+}/, '1'))).status;
      if ((await status(null)) !== 401 || (await status(JOIN)) !== 401) open.push(path);
      if (method !== 'GET' && (await status(VIEWER)) !== 403) open.push(`${method} ${path}`);
    }
    // A dry run changes nothing, and each tool asks for a role of its own.
    const asking = ['POST /api/agent/plan', 'POST /api/agent/tools/{name}'];
    expect(open).toEqual([...asking, '/readyz', '/healthz']);
    const viewer = checkedClient({ url: drover.operatorsUrl, token: VIEWER });
    expect((await viewer.whoami()).role).toBe('viewer');
  });
});

describe('an operator', () => {
  beforeAll(() => admin.configure(SETTINGS));

  it('changes settings all or none, and sees the change in the thread at once', async () => {
    const bad = [
      { min_rate: 9, max_dhp: 1 },
      { min_rate: 9, max_dph: '1' },
    ];
    await expect(admin.configure(bad[0])).rejects.toThrow(/max_dhp/);
    await expect(admin.configure(bad[1])).rejects.toThrow(/^max_dph: /);
    expect(await admin.configureByPost({ target_proofs_hr: 500 })).toEqual(await admin.config());
    expect(await admin.config()).toMatchObject({ min_rate: 30, target_proofs_hr: 500 });
    const { entries } = await admin.thread({ tail: 1 });
    expect(entries).toMatchObject([{ text: expect.stringMatching(/^\[Config change\].*500/) }]);
  });

  it('rents once for an Idempotency-Key, and not past the budget', async () => {
    const request = { offer_id: '1001', machine_id: 0, disk: 0, 'idempotency-key': 'once' };
    const [first, second] = await Promise.all([admin.deploy(request), admin.deploy(request)]);
    expect(first).toEqual(second);
    expect(market.rentals).toHaveLength(1);
    expect(await rowOf(first.uuid)).toMatchObject({
      state: 'launching',
      vast_id: first.instance_id,
      billing: true,
      deadline: { setting: 'register_timeout_s' },
    });
    const refused = (more) => admin.deploy({ offer_id: 1002, ...more }).catch((error) => error);
    expect(await refused({ 'idempotency-key': 'once' })).toMatchObject({ code: 'key_reused' });
    expect(await refused({ disk: 1 })).toMatchObject({
      status: 400,
      message: expect.stringMatching(/^disk: /),
    });
    expect(await refused({ max_dph: 0.1 })).toMatchObject({ status: 409, code: 'price_rose' });
    await admin.configure({ max_dph: 0.6 });
    expect(await refused()).toMatchObject({ status: 409, code: 'max_dph' });
    await admin.configure(SETTINGS);
  });

  it.each([
    ['insufficient_credit', 1002],
    ['stopped_instance', 1003],
  ])('hears of a create that ends as %s', async (fault, offer_id) => {
    market.faults.next('create', fault);
    await expect(admin.deploy({ offer_id })).rejects.toMatchObject({
      status: 409,
      code: 'launch_failed',
    });
  });

  it('follows an instance from its launch to its bill, and looks back', async () => {
    const { uuid, instance_id, worker } = await launch(1004, '=cmd|calc');
    await worker.heartbeat({ uuid, prover_up: true, busy: false, host: { oom_kills: 0 } });
    const then = await admin.fleet();
    expect(then).toMatchObject({ capacity_proofs_hr: 65, projected_proofs_hr: 130 });
    expect(await admin.instance({ uuid })).toMatchObject({
      busy: false,
      deadline: { cause: 'unhealthy' },
      launch: { actor: 'operator' },
      heartbeat: { host: { oom_kills: 0 } },
    });

    const { until } = await admin.hold({ uuid, for_s: 60 });
    expect((await rowOf(uuid)).held_until).toBe(until);
    await admin.release({ uuid });
    await admin.drain({ uuid });
    await admin.takeBack({ uuid });
    const lift = market.faults.always('destroy', 'ignored_destroy');
    expect((await admin.kill({ vast_id: String(instance_id), uuid: '' })).killed).toEqual([uuid]);
    expect(await rowOf(uuid)).toMatchObject({
      kill_cause: 'manual',
      billing: true,
      destroyed: false,
    });
    lift();
    await eventually(async () => expect((await rowOf(uuid)).destroyed).toBe(true));

    const { unmanaged } = await admin.fleet();
    expect(unmanaged).toEqual([]);
    expect((await rowOf(uuid)).history.map(({ state }) => state).slice(-4)).toEqual([
      'running',
      'draining',
      'running',
      'killed',
    ]);
    expect(await rowOf(uuid, { at: then.at })).toMatchObject({
      state: 'running',
      kill_cause: null,
    });
    const { bill } = await admin.instance({ uuid });
    const { by_instance } = await admin.costs();
    expect(by_instance.find((row) => row.uuid === uuid).usd).toBe(bill.total);
    expect(await admin.costs({ month: '2001-01' })).toMatchObject({ total_usd: 0, by_day: [] });
    await expect(admin.costs({ month: '2001-13' })).rejects.toThrow(/month/);
    expect(await admin.costsCsv()).toContain(`${uuid},'=cmd|calc,104,`);
    expect(await admin.hostPerf()).toMatchObject([{ machine_id: 104, bench_rate: 65 }]);
  });

  it('sees all that bills, and destroys a stranger only by force', async () => {
    market.addStranger(Date.now(), { label: 'my-training-job', image: 'pytorch' });
    const { unmanaged, total_dph } = await eventually(async () => {
      const fleet = await admin.fleet();
      expect(fleet.unmanaged).toMatchObject([{ label: 'my-training-job' }]);
      expect(fleet.instances.filter(({ billing }) => billing)).toHaveLength(1);
      return fleet;
    });
    const [{ vast_id, dph }] = unmanaged;
    const { summary, instances } = await admin.dashboard();
    expect(summary).toMatchObject({ running: 0, loading: 2 });
    expect(summary.total_dph).toBeCloseTo(total_dph + dph);
    expect(instances.at(-1)).toMatchObject({ vast_id, state: 'loading' });

    await expect(admin.kill({ vast_id })).rejects.toMatchObject({ status: 409, code: 'unmanaged' });
    expect((await admin.kill({ vast_id, force: true })).killed).toHaveLength(1);
  });

  it('sees notes, bans and estimates on offers, and whom a ban destroys', async () => {
    const { uuid } = await launch(1007);
    const { id } = await admin.addAgentNote({ machine_id: '108', note: 'loud fans' });
    await admin.ban({ machine_id: 108, reason: 'overheats' });
    const { offers, total } = await admin.offers();
    expect(offers).toHaveLength(total);
    expect(offers.find(({ machine_id }) => machine_id === 108)).toMatchObject({
      is_bad_host: true,
      bad_reason: 'overheats',
      notes: [{ note: 'loud fans', author: 'operator' }],
      estimate: { basis: expect.stringContaining('measured on other') },
    });
    await expect(admin.offers({ filter: 'dph <<' })).rejects.toThrow(/^filter: /);
    expect(await admin.perf()).toContain('loud fans');
    expect((await admin.notes({ machine_id: 107 })).notes).toEqual([]);
    await admin.removeNote({ id });
    expect((await admin.agentNotes()).notes).toEqual([]);

    const { machines } = await admin.machines();
    expect(machines.find(({ machine_id }) => machine_id === '107').live).toEqual([uuid]);
    expect((await admin.ban({ machine_id: '107' })).killed).toEqual([uuid]);
    expect((await drover.asAdmin('DELETE', '/bad-host/')).status).toBe(400);
  });

  it('talks to the agent, and withdraws what was said', async () => {
    const { id, seq } = await admin.say({ text: 'No H100s.' });
    const { entries } = await admin.thread({ after: seq - 1, limit: 1 });
    expect(entries).toMatchObject([
      { seq, role: 'operator', text: expect.stringContaining('No H100s') },
    ]);
    expect((await admin.instructions()).instructions).toMatchObject([{ id, text: 'No H100s.' }]);
    await admin.withdraw({ id });
    expect((await admin.instructions()).instructions).toEqual([]);
    await admin.setRunbook({ text: 'Call Sunday quiet.' });
    expect(await admin.docs()).toContain('Call Sunday quiet.');
  });

  it("pushes demand, and answers the agent's requests and alerts", async () => {
    await admin.pushDemand({ pending: 40 });
    expect(await admin.demand()).toMatchObject({ pending: 40, running: 0, stale: false });
    expect((await admin.series({ points: 2 })).points).toMatchObject([
      { pending: null, dph: 0 },
      { pending: 40 },
    ]);

    await admin.configure({ mode: 'approve' });
    const ask = (offer_id) =>
      eventually(() =>
        drover.send('agent.launch', { offer_id, reason: 'work', key: randomUUID() }),
      );
    const [one, other] = [await ask(1005), await ask(1006)];
    expect((await admin.actions({ status: 'pending' })).actions).toHaveLength(2);
    expect((await admin.approve({ id: one.id })).status).toBe('done');
    expect((await admin.reject({ id: other.id })).status).toBe('rejected');
    await expect(admin.approve({ id: other.id })).rejects.toMatchObject({ status: 409 });
    const { id } = await ask(1002);
    market.faults.next('create', 'insufficient_credit');
    await expect(admin.approve({ id })).rejects.toMatchObject({
      status: 409,
      code: 'launch_failed',
    });
    expect((await admin.actions({ status: 'failed' })).actions).toMatchObject([{ id }]);

    await drover.send('service.alert', { key: 'test', severity: 'warning', message: 'Look.' });
    const alert = async (query) =>
      (await admin.alerts(query)).alerts.find(({ message }) => message === 'Look.');
    await admin.ackAlert({ id: (await alert()).id });
    expect((await alert()).acked).toBe(true);
    await drover.send('service.clear_alert', { key: 'test' });
    expect(await alert()).toBeUndefined();
    expect((await alert({ include: 'cleared' })).cleared_at).not.toBeNull();
  });

  it("reads the agent's runs and Drover's own log", async () => {
    const run = (id) => ({
      ...{ id, started_at: new Date().toISOString(), duration_ms: 1, trigger: 'timer' },
      ...{ decided_by: 'planner', observation: '', tool_calls: [], verdict: 'nothing' },
      ...{ summary: '', failure: null, action_ids: [], tokens: { input: 0, output: 0 } },
    });
    for (const id of ['a', 'b', 'c']) await drover.bus.runs.append(SUBJECTS.run(id), run(id));
    expect((await admin.runs({ limit: 2 })).runs.map(({ id }) => id)).toEqual(['c', 'b']);
    expect((await admin.run({ id: 'a' })).id).toBe('a');
    const lines = await admin.managerLogs();
    expect(lines).toContainEqual(expect.objectContaining({ text: 'The gateway has started.' }));
  });

  it("sees the day's tokens against their limit, and nothing of them in the thread", async () => {
    const before = await admin.thread();
    const report = { input: 900, output: 50, key: 'resent' };
    for (const sent of [report, report]) await drover.send('agent.used_tokens', sent);

    expect((await admin.overview()).budget).toMatchObject({
      tokens_today: 950,
      max_daily_tokens: 2_000_000,
    });
    expect(await admin.thread()).toEqual(before);
  });

  it('scrapes metrics, in which unknown is not zero', async () => {
    const text = await admin.metrics();
    for (const sample of [
      'drover_instances{state="launching"} 2',
      'drover_budget_dollars_per_hour 5',
      'drover_demand_proofs{state="pending"} 40',
      'drover_recorded_agent_runs_total 3',
      'drover_consumer_lag_events{consumer="notifier"}',
      'drover_http_requests_total{port="workers",route="POST /running",status="200"} 2',
    ]) {
      expect(text).toContain(`\n${sample}`);
    }
    expect(text).not.toMatch(/^drover_daily_budget_dollars/m);
  });

  it("lists another Drover's rental as that fleet's", async () => {
    const label = 'drover-beef-8103ab83-0000-4000-8000-000000000000';
    const { id: vast_id } = market.addStranger(Date.now(), { label });
    await eventually(async () => {
      const { unmanaged, other_fleets } = await admin.fleet();
      expect(other_fleets).toMatchObject([{ vast_id, fleet_id: 'beef' }]);
      expect(unmanaged).not.toContainEqual(expect.objectContaining({ vast_id }));
    });
    await admin.kill({ vast_id, force: true });
  });

  it('finds an instance by each name that is printed, also once it has ended', async () => {
    const { uuid } = await launch(market.addMachine().offer_id);
    const { vast_id, label } = await eventually(async () => {
      const instance = await admin.instance({ uuid });
      expect(instance.vast_id).not.toBeNull();
      return instance;
    });
    async function expectFound() {
      const cut = `${label.slice(0, 23)}…`;
      for (const prefix of [uuid.slice(0, 8), `${vast_id}`, `C.${vast_id}`, label, cut]) {
        const { instances, ended } = await admin.roster({ prefix });
        expect([...instances.map((one) => one.uuid), ...ended]).toContain(uuid);
      }
    }
    await expectFound();
    await admin.kill({ uuid });
    await eventually(async () => expect((await admin.instance({ uuid })).destroyed).toBe(true));
    await expectFound();
  });

  it('hears that a bid was outbid as it was made', async () => {
    market.faults.next('create', 'stopped_instance');
    const { uuid, message } = await admin.deploy({ offer_id: 1009, bid: 0.3 });
    expect(message).toMatch(/^Rented instance \d+\. It is outbid/);
    await admin.kill({ uuid });
  });

  it('kills everything, which also stops the agent', async () => {
    expect((await admin.killAll()).killed).toHaveLength(2);
    expect((await admin.overview()).mode).toBe('observe');
    await drover.send('service.freeze', { key: 'test', reason: 'a drill' });
    expect((await admin.overview()).frozen).toBe('a drill');
    await admin.confirm();
    expect((await admin.overview()).frozen).toBeNull();
  });
});
