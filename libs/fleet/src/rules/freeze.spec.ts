import {
  billOf,
  budgetOf,
  evolveInstance,
  HOUR,
  isDueForDestruction,
  isInstanceEvent,
  MINUTE,
  rentalLabel,
  SECOND,
  unknownBetween,
} from '..';
import { rental } from '../testing/samples';
import { JOIN, LEGACY, own, PUBLIC_URL, REACHED, Scenario } from '../testing/scenario';

const UNKNOWN = '11111111-1111-4111-8111-111111111111';

let drover: Scenario;
beforeEach(() => (drover = new Scenario({ mode: 'auto' })));

/** Each on a host of its own, unless `offer` says otherwise. */
const start = (count, offer = {}) =>
  Array.from({ length: count }, (_, n) => {
    drover.quote(n + 1, { host_id: n + 1, ...offer });
    return drover.running(n + 1);
  });
const alive = (fleet) => fleet.filter((uuid) => drover.stateOf(uuid) !== 'killed').length;
const beat = (fleet) => () => fleet.forEach((uuid) => drover.beat(uuid));
const restore = () =>
  drover.send('service.freeze', { key: 'restore:1', reason: 'it was restored' });
const isDue = (uuid) => isDueForDestruction(drover.fleet, drover.instance(uuid));
const page = () => drover.fleet.alerts.get('frozen');
const unknownRental = (more = {}) =>
  rental(7, { label: rentalLabel('test', UNKNOWN), dph_total: 0.5, token_sha256: 'hash', ...more });

describe('a frozen fleet', () => {
  it('rents and kills nothing until an operator confirms, and then gives workers time', () => {
    const [uuid] = start(1);
    restore();

    drover.pass(HOUR);
    expect(drover.fleet.settings.mode).toBe('observe');
    expect(page()).toMatchObject({
      severity: 'critical',
      message: expect.stringMatching(/restored.*\$0.50 an hour/),
    });
    expect(drover.launch(2).refusal.code).toBe('frozen');

    drover.send('operator.confirm');
    drover.pass(9 * MINUTE);
    expect([drover.stateOf(uuid), page()]).toEqual(['running', undefined]);
  });

  it('is in observe before the freeze is on record, should Drover crash in between', () => {
    expect(restore().recorded).toEqual(['changed', 'frozen']);
  });

  it('destroys what an operator kills, and nothing that was killed before', () => {
    const [earlier, ordered] = start(2);
    drover.beat(earlier, { gave_up: true });
    restore();

    drover.pass(HOUR);
    drover.send('operator.kill', { uuid: ordered });
    expect([earlier, ordered].map(isDue)).toEqual([false, true]);
    expect([earlier, ordered].map((uuid) => drover.beat(uuid).reply.directive)).toEqual([
      'drain',
      'stop',
    ]);

    expect(drover.send('operator.kill_all').reply.killed).toEqual([earlier]);
    expect(isDue(earlier)).toBe(true);
  });

  it('tells no worker of a failed benchmark or a kill, since it would destroy itself', () => {
    const [slow, killed] = [drover.rented(1), drover.rented(2)];
    drover.send('worker.register', { ...own(killed), label: 'C.2' });
    drover.send('operator.kill', { uuid: killed });
    restore();

    drover.boot(slow, 5);
    expect(drover.stateOf(slow)).toBe('running');
    expect(drover.send('worker.bench_done', { ...own(killed), rate: 65 }).refusal.code).toBe(
      'frozen',
    );

    drover.send('operator.confirm');
    drover.pass(SECOND);
    expect(drover.killOf(slow).cause).toBe('bench_failed');
  });

  it('has a worker report its boot again, if the log ends in the middle of it', () => {
    const uuid = drover.rented(1);
    drover.send('worker.register', { ...own(uuid), label: 'C.1' });
    restore();

    expect(drover.beat(uuid).refusal.code).toBe('not_found');
    drover.boot(uuid);
    expect(drover.beat(uuid).reply.directive).toBe('run');
  });

  it('does not rent for an old launch when it is confirmed', () => {
    const { uuid } = drover.launch(1).reply;
    drover.outage(20 * HOUR);
    restore();
    drover.send('operator.confirm');

    expect(drover.send('market.attempt', { uuid, attempt_id: 'late' }).refusal.code).toBe(
      'wrong_state',
    );
  });
});

describe('a rental that the log does not know', () => {
  it('freezes the fleet, and is not destroyed for never registering', () => {
    drover.pass(3 * HOUR, () => drover.list(unknownRental()));

    expect(page().message).toContain("rental 7 has this fleet's label and is not in its log");
    expect(drover.stateOf(UNKNOWN)).toBe('launching');
  });

  it.each([
    [10, 10],
    [undefined, 0],
  ])('that was launched with min_rate %s is held to %i', (min_rate, gate) => {
    drover.list(unknownRental({ min_rate }));
    drover.send('operator.confirm');

    drover.boot(UNKNOWN, 12);

    expect(drover.instance(UNKNOWN)).toMatchObject({ state: 'running', min_rate: gate });
  });

  it('is billed from its start', () => {
    drover.list(unknownRental({ start_date: (drover.now - 10 * HOUR) / SECOND }));

    expect(billOf(drover.instance(UNKNOWN), drover.now).total).toBeCloseTo(5);
  });
});

it('books a rental that went unobserved up to its last sign, and blames no machine', () => {
  const uuid = drover.rented(1);
  drover.now += 40 * SECOND;
  drover.send('worker.register', { ...own(uuid), label: 'C.1' });
  drover.outage(10 * HOUR);

  drover.pass(MINUTE);
  drover.lookUp(1);
  drover.configure({ max_daily_usd: 5 });

  const ended = drover.events.filter(isInstanceEvent).reduce(evolveInstance, undefined);
  expect(billOf(ended, drover.now).total).toBeCloseTo(0.5 / 90, 4);
  expect(unknownBetween(ended, 0, drover.now)).toBeCloseTo(5, 1);
  expect(drover.killOf(uuid)).toMatchObject({ cause: 'disappeared', fault: null });
  expect(budgetOf(drover.fleet, drover.now).dph_left).toBe(0);
});

it('stops the old machine at once, when its public URL leads to another Drover', () => {
  const [uuid] = start(1);
  drover.outage(20 * HOUR);
  drover.configure({ max_dph: 0.1 });
  drover.urlCheck = { gateway: 'theirs' };

  drover.pass(SECOND);
  expect([drover.fleet.frozen, drover.agent('stop', { uuid }).refusal.code]).toEqual([
    null,
    'frozen',
  ]);
  drover.pass(3 * SECOND);
  expect(page().message).toContain('leads to another Drover');

  drover.outage(MINUTE);
  drover.pass(SECOND);
  expect(drover.fleet.frozen).not.toBeNull();
});

it('names the other Drover, even if the silence was noticed first', () => {
  start(3);
  drover.pass(6 * MINUTE);
  expect(drover.fleet.frozen).toContain('fell silent together');

  drover.urlCheck = { gateway: 'theirs' };
  drover.pass(10 * MINUTE);
  expect(page().message).toContain('leads to another Drover');
  expect(drover.events.filter(({ type }) => type === 'drover.fleet.frozen')).toHaveLength(2);
});

it('does not take one answer, from a gateway that died unannounced, for another Drover', () => {
  drover.outage(SECOND);
  const check = (gateway) => drover.send('market.url_check', { url: PUBLIC_URL, gateway }).reply;
  expect(check('dead')).toEqual({ again: true });
  drover.urlCheck = null;

  drover.pass(10 * SECOND);

  expect(drover.fleet.frozen).toBeNull();
  expect(check('ours')).toEqual({ again: false });
});

describe('silence', () => {
  it.each([
    ['of one machine', 3, { machine_id: 5, host_id: 5 }],
    ['of two machines of one host', 2, { host_id: 5 }],
  ])('%s is its own', (_, count, offer) => {
    const fleet = start(count, offer);

    drover.pass(10 * MINUTE);

    expect(alive(fleet)).toBe(0);
  });

  it('counts the booting workers that fall silent too', () => {
    const fleet = [...start(1), ...[2, 3].map((offer) => drover.rented(offer))];
    for (const uuid of fleet.slice(1)) {
      drover.send('worker.register', { ...own(uuid), label: uuid });
      drover.beat(uuid, { prover_up: false });
    }

    drover.pass(2 * HOUR);

    expect(alive(fleet)).toBe(3);
  });

  it('of held workers, or of a rental that is still loading, freezes nothing', () => {
    for (const uuid of start(2)) drover.send('operator.hold', { uuid });
    const loading = drover.rented(3);
    drover.urlCheck = { failure: 'does not answer' };

    drover.pass(HOUR, () => drover.list(drover.row(loading, { actual_status: 'loading' })));

    expect([drover.fleet.frozen, drover.killOf(loading).cause]).toEqual([null, 'timeout']);
  });

  it('of a rental that was loading when vast.ai became unreadable freezes the fleet', () => {
    const uuid = drover.rented(1);
    drover.urlCheck = { failure: 'does not answer' };
    drover.list(drover.row(uuid, { actual_status: 'loading' }));
    drover.send('market.trouble', { status: 'unreadable', problem: 'down' });

    drover.pass(HOUR);

    expect(drover.stateOf(uuid)).toBe('launching');
    expect(drover.fleet.frozen).toContain('does not answer');
  });

  it('at a new URL is not contradicted by a worker that uses the old one', () => {
    const [[old], launched] = [start(1), drover.rented(2)];
    drover.urlCheck = { failure: 'does not answer (ENOTFOUND)' };
    drover.list(drover.row(old, { worker_url: 'https://old.example.com' }), drover.row(launched));

    drover.pass(HOUR, beat([old]));

    expect([drover.stateOf(launched), page()?.message]).toEqual([
      'launching',
      expect.stringContaining('ENOTFOUND'),
    ]);
  });

  it('is not put off by a check that fails now and then', () => {
    const fleet = start(2);
    let checks = 0;

    drover.pass(10 * MINUTE, () => {
      drover.urlCheck = ++checks % 4 ? REACHED : { failure: 'does not answer' };
      drover.beat(fleet[1]);
    });

    expect(alive(fleet)).toBe(1);
  });

  it.each([
    [1, 0],
    [2, 1],
    [6, 3],
  ])('of %i workers, with %i still heard, is their own', (count, heard) => {
    const fleet = start(count);

    drover.pass(10 * MINUTE, beat(fleet.slice(0, heard)));

    expect([alive(fleet), drover.fleet.frozen]).toEqual([heard, null]);
  });

  it.each([
    [1, { failure: 'answers with status 502' }, 'DROVER_PUBLIC_URL answers with status 502'],
    [1, null, 'no provisioner checks it'],
    [2, REACHED, '2 of 2 machines fell silent together'],
    [5, REACHED, '5 of 5 machines fell silent together'],
  ])(
    'of all %i, with the public URL %j, freezes the fleet until they are heard',
    (count, urlCheck, cause) => {
      const fleet = start(count);
      drover.urlCheck = urlCheck;

      drover.pass(2 * HOUR);
      drover.outage(MINUTE);
      drover.pass(MINUTE);
      expect(page().message).toContain(cause);
      expect(drover.send('operator.confirm').refusal.message).toContain(cause);

      drover.pass(MINUTE, beat(fleet));
      expect([alive(fleet), page(), drover.fleet.settings.mode]).toEqual([
        count,
        undefined,
        'auto',
      ]);
    },
  );

  it('of a booting worker behind a dead proxy freezes the fleet at its deadline', () => {
    const uuid = drover.rented(1);
    drover.urlCheck = { failure: 'does not answer' };

    drover.pass(44 * MINUTE);
    expect(drover.fleet.frozen).toBeNull();
    drover.pass(HOUR);
    expect([drover.stateOf(uuid), drover.fleet.frozen]).toEqual(['launching', expect.any(String)]);
  });

  it('of a launch that no listing can confirm, behind a dead proxy, freezes the fleet', () => {
    const uuid = drover.create(drover.launch(1).reply.uuid);
    drover.send('market.trouble', { status: 'unreadable', problem: 'HTTP 502' });
    drover.urlCheck = { failure: 'does not answer' };

    drover.pass(HOUR);

    expect([drover.stateOf(uuid), drover.alerts()]).toEqual([
      'launching',
      expect.arrayContaining(['frozen']),
    ]);
  });

  it('is not excused by a URL that only Drover itself cannot reach', () => {
    const fleet = start(2);
    drover.urlCheck = { failure: 'does not answer' };

    drover.pass(10 * MINUTE, beat(fleet.slice(1)));

    expect(alive(fleet)).toBe(1);
  });

  it('that is ending spares the workers who come back last', () => {
    const fleet = start(4);
    drover.pass(30 * MINUTE);
    drover.list();

    drover.pass(9 * MINUTE, beat(fleet.slice(1)));

    expect([alive(fleet), drover.fleet.frozen]).toEqual([4, null]);
  });

  it.each([
    [
      'vast.ai shows why',
      (fleet) =>
        drover.list(...fleet.map((uuid) => drover.row(uuid, { actual_status: 'offline' }))),
    ],
    ['an operator kills them', () => drover.send('operator.kill_all')],
  ])('freezes the fleet no longer once %s', (_, explain) => {
    const fleet = start(3);
    drover.pass(HOUR);

    explain(fleet);
    drover.pass(11 * MINUTE);

    expect([alive(fleet), drover.fleet.frozen]).toEqual([0, null]);
  });

  it('of made-up workers keeps no dead rental billing', () => {
    const [dead] = start(1);
    for (const label of ['a', 'b', 'c']) drover.joined(label, JOIN);

    drover.pass(10 * MINUTE);

    expect(isDue(dead)).toBe(true);
  });

  function startedByHand(caller) {
    drover.pass(SECOND);
    const { uuid } = drover.send('worker.register', { caller, label: 'C.9' }).reply;
    drover.list(rental(9));
    return uuid;
  }

  it.each([
    ['may not register', () => startedByHand(LEGACY), { tokenless: false }],
    ['DROVER_JOIN_TOKEN', () => startedByHand(JOIN), { join_key: null }],
    ['DROVER_JOIN_TOKEN', () => startedByHand(JOIN), { join_key: 'another' }],
    ['which token', () => drover.list(unknownRental({ token_sha256: null })) && UNKNOWN, {}],
    [
      'report to https://old',
      () => drover.list(unknownRental({ worker_url: 'https://old.example.com' })) && UNKNOWN,
      {},
    ],
  ])(
    'of a worker that is locked out (%s) freezes the fleet, while others are heard',
    (cause, join, admission) => {
      const [others, uuid] = [start(1), join()];
      drover.send('operator.confirm');
      Object.assign(drover.admission, admission);

      drover.pass(2 * HOUR, beat(others));

      drover.outage(MINUTE);
      drover.send('controller.sweep');

      expect([alive([uuid]), drover.fleet.frozen]).toEqual([1, expect.stringContaining(cause)]);
    },
  );

  it('of an adopted worker that has the right way in is its own', () => {
    drover.list(unknownRental({ worker_url: PUBLIC_URL }));
    drover.send('operator.confirm');

    drover.pass(HOUR);

    expect(drover.killOf(UNKNOWN).cause).toBe('timeout');
  });
});
