import { HOUR, MINUTE } from '..';
import { Scenario } from '../testing/scenario';

let drover: Scenario;
beforeEach(() => {
  drover = new Scenario({ mode: 'auto', target_proofs_hr: 500 });
  look();
});

function look(pending = 100) {
  drover.demand(pending);
  drover.list();
}
const launch = (offer_id) => drover.agent('launch', { offer_id });
const stop = (uuid) => drover.agent('stop', { uuid });
const ids = (from, count) => Array.from({ length: count }, (_, n) => from + n);

describe("the agent's launches", () => {
  it('count booting capacity: 390 run, 500 are wanted, and of twenty two are rented', () => {
    ids(1, 6).forEach((id) => drover.running(id, 65));

    const results = ids(10, 20).map(launch);

    expect(results.filter(({ reply }) => reply)).toHaveLength(2);
    expect(results.at(-1).refusal.code).toBe('target_reached');
  });

  it('keep to the launch limit, and say when to try again', () => {
    drover.configure({ max_launches_per_15m: 2 });
    launch(1);
    drover.now += MINUTE;
    launch(2);

    expect(launch(3).refusal).toMatchObject({
      code: 'rate_limited',
      retry_at: '2026-03-02T12:15:00.000Z',
    });
  });

  it('stop with stale demand or an unreadable marketplace', () => {
    drover.now += 6 * MINUTE;
    expect(launch(1).refusal.code).toBe('demand_stale');

    look();
    drover.send('market.trouble', { status: 'unreadable', problem: '410' });
    expect(launch(1).refusal.code).toBe('market_unreadable');
  });

  it('keep to the filter, and to contracts that outlast a boot', () => {
    drover.quote(1, {}, false);
    drover.quote(2, { end_date: (drover.now + HOUR) / 1000 });

    expect([1, 2].map((id) => launch(id).refusal.code)).toEqual([
      'outside_filter',
      'contract_too_short',
    ]);
  });

  it('are suspended by three failed boots, and resume through single probes with back-off', () => {
    const bootWith = (id, rate) =>
      drover.boot(drover.create(launch(id).reply.uuid, { status: 'created', vast_id: id }), rate);
    const wait = (minutes) => ((drover.now += minutes * MINUTE), look());
    ids(1, 3).forEach((id) => bootWith(id, 1));
    expect(launch(4).refusal.code).toBe('launches_suspended');

    wait(15);
    bootWith(4, 1);
    wait(29);
    expect(launch(5).refusal.code).toBe('launches_suspended');

    wait(1);
    const probe = launch(5).reply.uuid;
    expect(launch(6).refusal.code).toBe('launches_suspended');
    drover.boot(drover.create(probe, { status: 'created', vast_id: 5 }), 65);
    expect(launch(6).reply.status).toBe('done');
  });

  it('take back a worker that the agent is draining, but not one that an operator is', () => {
    const [mine, theirs] = ids(1, 3).map((id) => drover.running(id));
    stop(mine);
    drover.send('operator.drain', { uuid: theirs });

    expect(launch(8).reply).toMatchObject({ kind: 'take_back', uuid: mine });
    expect(launch(9).reply).toMatchObject({ kind: 'launch' });
  });

  it('happen once for one key', () => {
    const { reply } = drover.agent('launch', { offer_id: 1, key: 'k' });

    expect(drover.agent('launch', { offer_id: 1, key: 'k' })).toEqual({ reply, recorded: [] });
  });
});

describe("the agent's stops", () => {
  it('drain idle workers first', () => {
    const [busy, idle] = [drover.running(1), drover.running(2)];
    drover.beat(idle, { busy: false });

    expect(stop(busy).refusal.code).toBe('idle_first');
    expect(stop(idle).recorded).toEqual(['draining', 'recorded']);
  });

  it.each([
    ['observe', 'proposed'],
    ['approve', 'pending'],
  ])('in %s, go on to a busy worker once the idle one is asked for', (mode, status) => {
    const [busy, idle] = [drover.running(1), drover.running(2), drover.running(3)];
    drover.beat(idle, { busy: false });
    drover.configure({ mode });
    stop(idle);

    expect(stop(busy).reply.status).toBe(status);
  });

  it('go on to a busy worker when an operator keeps the idle one', () => {
    const [busy, idle] = [drover.running(1), drover.running(2)];
    drover.beat(idle, { busy: false });
    drover.configure({ mode: 'approve' });
    drover.send('operator.reject', { id: stop(idle).reply.id });

    expect(stop(busy).reply.status).toBe('pending');
  });

  it('spare the last worker while work waits, except for a cap', () => {
    const uuid = drover.running(1);
    drover.rented(2);
    expect(stop(uuid).refusal.code).toBe('last_worker');

    drover.configure({ max_dph: 0 });
    expect(stop(uuid).reply.status).toBe('done');
  });

  it('go no further for a cap than the cap needs', () => {
    const [one, other] = [drover.running(1), drover.running(2)];
    drover.configure({ max_dph: 0.5 });
    drover.now += HOUR;

    expect(stop(one).reply.status).toBe('done');
    expect(stop(other).refusal.code).toBe('demand_stale');
  });

  it('keep min_proofs_hr', () => {
    drover.configure({ min_proofs_hr: 60 });
    look(0);

    expect(stop(drover.running(1)).refusal.code).toBe('below_minimum');
  });

  it('need no demand figures for a worker that has idled for two hours', () => {
    const uuid = drover.running(1);
    const idle = (span) => drover.pass(span, () => drover.beat(uuid, { busy: false }));

    idle(HOUR);
    expect(stop(uuid).refusal.code).toBe('demand_stale');
    idle(HOUR + MINUTE);
    expect(stop(uuid).reply.status).toBe('done');
  });
});

describe('modes', () => {
  it('observe records a proposal once, and rents nothing', () => {
    drover.configure({ mode: 'observe' });

    expect(launch(1)).toMatchObject({ reply: { status: 'proposed' }, recorded: ['recorded'] });
    expect(launch(1).recorded).toEqual([]);
    expect(drover.fleet.instances.size).toBe(0);
  });

  describe('approve', () => {
    let id;
    beforeEach(() => {
      drover.configure({ mode: 'approve', target_proofs_hr: 30 });
      ({ id } = launch(1).reply);
    });

    it('asks for no more than the target needs, and rents once', () => {
      expect(launch(2).refusal.code).toBe('target_reached');
      expect(drover.send('operator.approve', { id }).recorded).toEqual(['launching', 'settled']);
      expect(drover.send('operator.approve', { id })).toMatchObject({
        reply: { status: 'done' },
        recorded: [],
      });
    });

    it('lets the operator choose among launches, until the chosen meet the target', () => {
      drover.configure({ target_proofs_hr: 31 });
      const other = launch(2).reply.id;
      drover.configure({ target_proofs_hr: 30 });

      expect(drover.send('operator.approve', { id }).reply.status).toBe('done');
      expect(drover.send('operator.approve', { id: other }).refusal.code).toBe('target_reached');
    });

    it('checks the money rules again', () => {
      drover.configure({ max_dph: 0.4 });

      expect(drover.send('operator.approve', { id }).refusal.code).toBe('max_dph');
      expect(drover.fleet.actions.at(-1).status).toBe('refused');
    });

    it('keeps a rejected proposal away for an hour', () => {
      drover.send('operator.reject', { id });
      expect(launch(1)).toMatchObject({ refusal: { code: 'rejected_recently' }, recorded: [] });

      drover.pass(HOUR, look);
      expect(launch(1).reply.status).toBe('pending');
    });

    it('lets an unanswered one expire', () => {
      drover.pass(30 * MINUTE, look);

      expect(drover.send('operator.approve', { id }).refusal.message).toContain('expired');
    });
  });
});
