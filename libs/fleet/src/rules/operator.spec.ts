import { DEFAULT_SETTINGS, EMPTY_FLEET, evolve, DAY, HOUR, MINUTE } from '..';
import { rental } from '../testing/samples';
import { JOIN, Scenario } from '../testing/scenario';

let drover: Scenario;
beforeEach(() => (drover = new Scenario()));

describe('a launch', () => {
  it.each([
    ['no_image', { image: null }],
    ['max_dph', { max_dph: 0 }],
    ['max_dph', { max_dph: 0.49 }],
    ['max_instances', { max_instances: 0 }],
    ['max_daily_usd', { max_daily_usd: 11 }],
  ])('is refused with %s under %j', (code, settings) => {
    drover.configure(settings);

    expect(drover.launch(1)).toMatchObject({ refusal: { code }, recorded: [] });
  });

  it('fits a cap exactly', () => {
    drover.configure({ max_dph: 0.3 });
    [1, 2, 3].forEach((id) => drover.quote(id, { dph_total: 0.1 }));

    expect([1, 2, 3].flatMap((id) => drover.launch(id).recorded)).toHaveLength(3);
  });

  it('counts against the budget until it is confirmed gone', () => {
    drover.configure({ max_dph: 0.5 });
    const uuid = drover.rented(1);
    drover.list(drover.row(uuid));
    drover.send('operator.kill', { uuid });
    expect(drover.launch(2).refusal.code).toBe('max_dph');

    drover.lookUp(1);
    expect(drover.launch(2).recorded).toEqual(['launching']);
  });

  it('caps the price of its download, whoever asks', () => {
    drover.configure({ mode: 'auto', target_proofs_hr: 100, worker_mode: 'custom', max_dph: 3 });
    drover.demand(50);
    drover.list();
    drover.quote(1, { inet_down_cost: 1 });
    drover.quote(2, { inet_down_cost: 0.004 });

    expect(drover.launch(1, { force: true }).refusal.message).toContain('$144.00');
    expect(drover.agent('launch', { offer_id: 1 }).refusal.code).toBe('max_boot_usd');
    expect(drover.launch(2).recorded).toEqual(['launching']);
  });

  it('counts what was spent today, until the next day', () => {
    drover.configure({ max_dph: 100 });
    drover.quote(1, { dph_total: 20 });
    const uuid = drover.rented(1);
    drover.now += HOUR;
    drover.list(drover.row(uuid));
    drover.send('operator.kill', { uuid });
    drover.lookUp(1);
    drover.configure({ max_daily_usd: 24 });
    expect(drover.launch(2).refusal.message).toContain('$20.00 spent today');

    drover.now += DAY / 2;
    expect(drover.launch(2).recorded).toEqual(['launching']);
  });

  it('happens once for one key, and once for one offer', () => {
    const { reply } = drover.launch(1, { key: 'k' });

    expect(drover.launch(1, { key: 'k' })).toEqual({ reply, recorded: [] });
    expect(drover.launch(2, { key: 'k' }).refusal.code).toBe('key_reused');
    expect(drover.launch(1).refusal.code).toBe('offer_taken');
  });

  it('never goes ahead on an unknown price', () => {
    drover.quotes.set(1, { status: 'unavailable', reason: 'timeout' });

    expect(drover.launch(1).refusal.code).toBe('market_unreadable');
  });

  it('skips a machine that failed for a day, and for longer each time', () => {
    const failOn = (id) => {
      drover.quote(id, { machine_id: 9 });
      drover.boot(drover.rented(id), 1);
      drover.lookUp(id);
    };
    const skippedFor = () => Date.parse(drover.launch(3).refusal.retry_at) - drover.now;
    drover.quote(3, { machine_id: 9 });

    failOn(1);
    expect(skippedFor()).toBe(DAY);
    drover.now += DAY;
    failOn(2);
    expect(skippedFor()).toBe(2 * DAY);
    expect(drover.launch(3, { force: true }).recorded).toEqual(['launching']);
  });
});

describe('a kill', () => {
  it('ends a launch that was never sent at once', () => {
    const { uuid } = drover.launch(1).reply;

    expect(drover.send('operator.kill', { uuid }).recorded).toEqual(['killed', 'destroyed']);
  });

  it('can be repeated, by uuid or by vast id, also after the end', () => {
    const uuid = drover.running(1);
    const again = () =>
      [{ uuid }, { vast_id: 1 }].map((which) => drover.send('operator.kill', which));
    const harmless = { reply: { killed: [] }, recorded: [] };

    expect(drover.send('operator.kill', { vast_id: 1 }).reply).toEqual({ killed: [uuid] });
    expect(again()).toEqual([harmless, harmless]);
    drover.lookUp(1);
    expect(again()).toEqual([harmless, harmless]);
  });

  it("touches a stranger's rental only by force", () => {
    drover.list(rental(5, { label: 'my-training-job', dph_total: 2 }));

    expect(drover.send('operator.kill', { vast_id: 5 }).refusal.code).toBe('unmanaged');
    expect(drover.send('operator.kill', { vast_id: 5, force: true }).recorded).toEqual([
      'adopted',
      'killed',
    ]);
  });

  it("destroys by force a rental that a worker's label merely names", () => {
    const { uuid } = drover.send('worker.register', { caller: JOIN, label: 'C.5' }).reply;
    drover.list(rental(5, { image: 'pytorch' }));

    expect(drover.send('operator.kill', { vast_id: 5 }).refusal.code).toBe('unmanaged');
    expect(drover.stateOf(uuid)).toBe('registered');
    drover.send('operator.kill', { vast_id: 5, force: true });
    expect(drover.instance(drover.fleet.by_vast_id.get(5)).state).toBe('killed');
  });

  it('refuses a uuid and a vast id that disagree', () => {
    const [uuid] = [drover.running(1), drover.running(2)];

    expect(drover.send('operator.kill', { uuid, vast_id: 2 }).refusal.code).toBe('invalid');
  });

  it('of all sets observe first', () => {
    drover.configure({ mode: 'auto' });
    [1, 2].forEach((id) => drover.running(id));

    expect(drover.send('operator.kill_all').recorded).toEqual(['changed', 'killed', 'killed']);
    expect(drover.fleet.settings.mode).toBe('observe');
  });
});

describe('a ban', () => {
  it("by an operator kills the machine's workers, names them, and cannot be forced", () => {
    const [uuid, other] = [drover.running(1), drover.running(2)];
    drover.quote(3, { machine_id: 1001 });

    expect(drover.send('operator.ban', { machine_id: '1001' }).reply).toEqual({ killed: [uuid] });
    expect(drover.killOf(uuid).cause).toBe('bad_host');
    expect(drover.stateOf(other)).toBe('running');
    expect(drover.launch(3, { force: true }).refusal.code).toBe('banned_machine');
  });

  it('by the agent affects launches only', () => {
    drover.configure({ mode: 'auto' });
    const uuid = drover.running(1);
    drover.quote(3, { machine_id: 1001 });

    drover.agent('ban', { machine_id: 1001 });
    drover.pass(MINUTE);

    expect(drover.stateOf(uuid)).toBe('running');
    expect(drover.launch(3).refusal.code).toBe('banned_machine');
  });
});

describe('a hold', () => {
  it('suspends deadlines, which start afresh when it lapses', () => {
    const uuid = drover.running(1);
    drover.send('operator.hold', { uuid, for_s: 3600 });

    drover.pass(HOUR + 9 * MINUTE);
    expect(drover.stateOf(uuid)).toBe('running');
    drover.pass(MINUTE);
    expect(drover.killOf(uuid).cause).toBe('unhealthy');
  });
});

describe('settings', () => {
  it('begin as the log says, whatever the defaults have become', () => {
    const [created] = drover.events;
    const settings = { ...DEFAULT_SETTINGS, min_rate: 7 };

    expect(created.data.settings).toEqual(DEFAULT_SETTINGS);
    expect(evolve(EMPTY_FLEET, { ...created, data: { settings } }).settings).toEqual(settings);
  });

  it('that a log does not mention keep their meaning in every release', () => {
    expect(EMPTY_FLEET.settings).toMatchSnapshot();
  });

  it('record only what changes, with what it was', () => {
    expect(drover.configure({ max_dph: 10 }).recorded).toEqual([]);

    drover.configure({ max_dph: 10, min_rate: 40 });

    expect(drover.events.at(-1).data).toMatchObject({
      changes: { min_rate: 40 },
      previous: { min_rate: 30 },
    });
  });
});
