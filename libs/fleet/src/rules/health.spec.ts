import { DAY, HOUR, MINUTE, SECOND } from '..';
import { JOIN, LEGACY, own, Scenario } from '../testing/scenario';

let drover: Scenario;
beforeEach(() => (drover = new Scenario()));

describe('deadlines', () => {
  const steps = [
    ['worker.register', { label: 'C.1' }],
    ['worker.params_done', {}],
    ['worker.bench_done', { rate: 65 }],
    ['worker.running', {}],
  ];

  it.each([
    ['launching', 0, 45, 'timeout'],
    ['registered', 1, 90, 'timeout'],
    ['params_done', 2, 45, 'timeout'],
    ['bench_done', 3, 45, 'timeout'],
    ['running', 4, 10, 'unhealthy'],
  ])('end %s', (from, taken, minutes, cause) => {
    const uuid = drover.rented(1);
    for (const [name, more] of steps.slice(0, taken)) drover.send(name, { ...own(uuid), ...more });

    drover.pass(minutes * MINUTE - SECOND);
    expect(drover.stateOf(uuid)).toBe(from);
    drover.pass(SECOND);
    expect(drover.killOf(uuid)).toMatchObject({ from, cause });
  });

  it('are not reset by heartbeats without a prover', () => {
    const uuid = drover.running(1);

    drover.pass(10 * MINUTE, () => drover.beat(uuid, { prover_up: false }));

    expect(drover.killOf(uuid).reason).toBe('its prover was down for 10 min');
  });

  it('hold a worker with no token to heartbeats only once it has sent one', () => {
    const { uuid } = drover.send('worker.register', { caller: LEGACY, label: 'old' }).reply;
    drover.send('worker.bench_done', { caller: LEGACY, uuid, rate: 65 });
    drover.send('worker.running', { caller: LEGACY, uuid });
    drover.pass(3 * HOUR);

    drover.send('worker.heartbeat', { caller: LEGACY, uuid, vitals: { prover_up: false } });
    drover.pass(9 * MINUTE);
    expect(drover.stateOf(uuid)).toBe('running');
    drover.pass(MINUTE);
    expect(drover.killOf(uuid).cause).toBe('unhealthy');
  });

  it('do not count the time that Drover was down', () => {
    const fleet = [drover.running(1), drover.rented(2)];

    drover.outage(DAY);
    drover.pass(9 * MINUTE);

    expect(fleet.map(drover.stateOf)).toEqual(['running', 'launching']);
  });

  it('do not count the time that no gateway listened', () => {
    const uuid = drover.running(1);

    drover.now += HOUR;
    const alerted = [0, 1, 2].map(() => {
      drover.now += 40 * SECOND;
      drover.send('controller.sweep');
      return drover.alerts().includes('no_gateway');
    });
    // For the first hour, it was the controller that was away.
    expect(alerted).toEqual([false, false, true]);
    drover.pass(9 * MINUTE);

    expect(drover.stateOf(uuid)).toBe('running');
  });

  it('drain a worker before its contract ends', () => {
    const uuid = drover.running(1);
    drover.list(drover.row(uuid, { end_date: (drover.now + HOUR) / SECOND }));

    drover.pass(30 * MINUTE, () => drover.beat(uuid));

    expect(drover.instance(uuid)).toMatchObject({ state: 'draining', drained_by: 'controller' });
  });
});

describe('a worker that completes nothing', () => {
  function anHour({ pending = 9, otherWorks = true, provers = undefined }) {
    const [stuck, other] = [drover.running(1), drover.running(2)];
    let done = 0;
    drover.pass(62 * MINUTE, () => {
      drover.demand(pending, { provers });
      drover.beat(stuck, { proofs_done: provers ? done : 0 });
      drover.beat(other, { proofs_done: otherWorks ? ++done : 0 });
    });
    return [stuck, other].map(drover.stateOf);
  }

  it('is unhealthy while others do and work waits', () =>
    expect(anHour({})).toEqual(['killed', 'running']));

  it('is fine with nothing to do', () =>
    expect(anHour({ pending: 0 })).toEqual(['running', 'running']));

  it('is not to blame for an hour in which nobody saw the queue', () => {
    const [idle, other] = [drover.running(1), drover.running(2)];
    let done = 0;
    const beat = () => [
      drover.beat(idle, { proofs_done: 0 }),
      drover.beat(other, { proofs_done: ++done }),
    ];
    drover.demand(9);
    drover.pass(2 * HOUR, beat);

    drover.demand(9);
    drover.pass(MINUTE, beat);

    expect(drover.stateOf(idle)).toBe('running');
  });

  it('is not to blame when nobody does', () =>
    expect(anHour({ otherWorks: false })).toEqual(['running', 'running']));

  it("cannot hide behind its own count when the queue's says otherwise", () => {
    const provers = [
      { name: 'C.1', vast_id: 1, completed: 0, failed: 0, running: 1, cordoned: false },
    ];

    expect(anHour({ provers })).toEqual(['killed', 'running']);
  });
});

describe('alerts', () => {
  const raised = (key) =>
    drover.events.filter(({ type, data }) => type.endsWith('raised') && data.key === key);

  it('are raised once, and cleared when their cause ends', () => {
    drover.rented(1);
    drover.configure({ max_dph: 0.1 });
    drover.pass(5 * MINUTE);
    expect(raised('over_budget')).toHaveLength(1);

    drover.configure({ max_dph: 1 });
    drover.pass(SECOND);
    expect(drover.alerts()).not.toContain('over_budget');
  });

  it('name a rejected key at once, and outlast a restart', () => {
    drover.send('market.trouble', { status: 'unreadable', problem: '404', key_rejected: true });
    drover.pass(SECOND);
    drover.outage(MINUTE);
    drover.pass(SECOND);

    expect(drover.fleet.alerts.get('key_rejected').message).toContain('VAST_API_KEY');
    expect(raised('key_rejected')).toHaveLength(1);
  });

  function killListed(offer) {
    const uuid = drover.rented(offer);
    drover.list(drover.row(uuid));
    drover.send('operator.kill', { uuid });
  }

  it('tell of a rental that will not be destroyed', () => {
    killListed(1);

    drover.pass(5 * MINUTE);

    expect(drover.alerts()).toContain('still_billing');
  });

  it('of low credit follow the figure, and page again when it runs out', () => {
    const alertAt = (usd) => {
      drover.send('market.credit', { usd });
      drover.pass(5 * MINUTE);
      return drover.fleet.alerts.get('low_credit');
    };
    const { id } = alertAt(20);
    drover.send('operator.ack_alert', { id });

    expect(alertAt(12)).toMatchObject({ id, acked: true, message: expect.stringMatching(/\$12/) });
    expect(alertAt(0.87)).toMatchObject({ severity: 'critical', acked: false });
    expect(raised('low_credit').at(-1).data.message).toContain('$0.87');
  });

  it('that were acknowledged are raised anew when it happens again, or to another rental', () => {
    const happen = (offer) => {
      drover.send('agent.alert', { severity: 'critical', message: 'Help' });
      killListed(offer);
      drover.pass(5 * MINUTE);
      return ['agent:Help', 'still_billing'].map((key) => raised(key).length);
    };
    expect([happen(1), happen(2)]).toEqual([
      [1, 1],
      [1, 1],
    ]);

    for (const { id } of drover.fleet.alerts.values()) drover.send('operator.ack_alert', { id });
    drover.pass(HOUR);

    expect(happen(3)).toEqual([2, 2]);
  });

  it('leave a new install in peace', () => {
    drover.configure({ max_dph: 0 });

    drover.pass(HOUR, () =>
      drover.send('market.trouble', { status: 'unconfigured', problem: 'no key' }),
    );

    expect(drover.alerts()).toEqual([]);
  });
});

it('kills no worker for its silence while vast.ai cannot confirm the rental that it names', () => {
  const { uuid } = drover.send('worker.register', { caller: JOIN, label: 'C.7' }).reply;
  const unreadable = { status: 'unreadable', problem: 'no route', key_rejected: false };

  drover.pass(2 * HOUR, () => drover.send('market.trouble', unreadable));
  expect(drover.stateOf(uuid)).toBe('registered');

  drover.pass(MINUTE, () => drover.list());
  expect(drover.killOf(uuid).cause).toBe('timeout');
});
