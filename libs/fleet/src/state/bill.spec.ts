import {
  billOf,
  budgetOf,
  DAY,
  evolveInstance,
  HOUR,
  isInstanceEvent,
  MINUTE,
  proofsBetween,
  rfc3339,
  SECOND,
  spentBetween,
  startOfDay,
  unknownBetween,
} from '..';
import { allowancesOf } from '../rules/allowances';
import { NOON, own, Scenario } from '../testing/scenario';
import { shiftLedger } from './ledger';

function billAfter(story, settings = { params_gb: 100 }) {
  const drover = new Scenario(settings);
  drover.quote(1, { dph_total: 1, storage_cost: 0.288, inet_down_cost: 0.01 });
  const uuid = drover.rented(1);
  story(drover, uuid);
  drover.list(drover.row(uuid));
  drover.lookUp(1);
  const instance = drover.events.filter(isInstanceEvent).reduce(evolveInstance, undefined);
  const bill = billOf(instance, drover.now + 99 * HOUR);
  return { instance, destroyed: drover.events.at(-1).data, ...bill };
}

const closeTo = (figures) =>
  Object.fromEntries(Object.entries(figures).map(([name, usd]) => [name, expect.closeTo(usd, 1)]));

it('splits the bill of a worker from rental to destroyed', () => {
  const { instance, destroyed, total, by_state, by_item } = billAfter((drover, uuid) => {
    drover.now += HOUR;
    drover.boot(uuid);
    drover.pass(3 * HOUR, () => drover.beat(uuid, { busy: true }));
    drover.pass(2 * HOUR, () => drover.beat(uuid, { busy: false }));
    drover.send('operator.kill', { uuid });
    drover.now += HOUR;
  });

  expect(total).toBeCloseTo(8);
  expect(destroyed).toMatchObject({ total_usd: total, unknown_usd: 0 });
  expect(by_state).toEqual(closeTo({ booting: 2, working: 3, idle: 3, failed: 0 }));
  expect(by_item).toEqual(closeTo({ gpu: 6.3, disk: 0.7, traffic: 1 }));
  // Its traffic is booked at the very moment at which the two spans meet.
  const halves =
    spentBetween(instance, 0, NOON + HOUR) + spentBetween(instance, NOON + HOUR, Infinity);
  expect(halves).toBeCloseTo(total);
});

it('books a failed boot as failed', () => {
  const { by_state } = billAfter((drover, uuid) => {
    drover.now += 2 * HOUR;
    drover.boot(uuid, 1);
  });

  expect(by_state).toEqual(closeTo({ booting: 0, working: 0, idle: 0, failed: 3 }));
});

it.each([
  [{}, 0.473],
  [{ proof_kinds: 'porep,snap' }, 0.827],
  [{ worker_mode: 'custom' }, 1.44],
])('books the parameters that a worker fetches under %j', (settings, usd) => {
  const { by_item } = billAfter((drover, uuid) => drover.boot(uuid), settings);
  expect(by_item.traffic).toBeCloseTo(usd, 3);
});

it("books the jobs' inputs at the host's price, as the cost of working", () => {
  const { by_state, by_item } = billAfter((drover, uuid) => {
    drover.boot(uuid);
    drover.now += HOUR;
    const results = { period: 'first', done: 60, failed: 0, work_s: 3600, traffic_gb: 50 };
    drover.send('dispatcher.results', { uuid, ...results });
    drover.send('operator.kill', { uuid });
  });
  expect([by_item.traffic, by_state.working]).toEqual([expect.closeTo(1.5), expect.closeTo(1.5)]);
});

describe('the ledger', () => {
  let drover: Scenario;
  let uuid: string;
  const show = (more = {}) => drover.list(drover.row(uuid, more));
  const record = () => drover.events.filter(isInstanceEvent).reduce(evolveInstance, undefined);
  const spent = () => spentBetween(record(), 0, drover.now);
  const register = () => drover.send('worker.register', { ...own(uuid), label: 'C.1' });
  const end = () => [drover.send('operator.kill', { uuid }), drover.lookUp(1)];

  beforeEach(() => {
    drover = new Scenario({ params_gb: 144 });
    // $0.05 an hour of it is the disk.
    drover.quote(1, { dph_total: 0.45, inet_down_cost: 0.01 });
    uuid = drover.rented(1);
  });

  it('charges a changed price only while it lasts', () => {
    drover.now += 10 * HOUR;
    show({ dph_total: 2.05 });
    expect(budgetOf(drover.fleet, drover.now).total_dph).toBe(2.05);
    drover.now += 6 * SECOND;
    show({ dph_total: 0.45 });
    drover.now += HOUR;

    expect(spent()).toBeCloseTo(11 * 0.45 + 2.05 / 600, 9);
    expect(budgetOf(drover.fleet, drover.now).total_dph).toBe(0.45);
  });

  it('charges only the disk until the image was last seen to load', () => {
    for (const actual_status of [null, 'loading', 'loading']) {
      drover.now += 20 * MINUTE;
      show({ actual_status });
    }
    drover.now += HOUR;
    register();
    // A row that lags behind the worker.
    show({ actual_status: 'loading' });
    drover.now += HOUR;

    expect(billOf(record(), drover.now).by_item).toEqual({
      gpu: expect.closeTo(0.8, 9),
      disk: expect.closeTo(0.15, 9),
      traffic: 0,
    });
  });

  it('charges only the disk of a stopped rental, which keeps its price in the budget', () => {
    show({ actual_status: 'stopped', dph_total: 0.05 });
    drover.now += HOUR;
    expect(spent()).toBeCloseTo(0.05, 9);
    expect(budgetOf(drover.fleet, drover.now).total_dph).toBe(0.45);

    show({ dph_total: 0.45 });
    expect(spent()).toBeCloseTo(0.45, 9);
  });

  it('charges nothing while the host is offline, and keeps its price in the budget', () => {
    show({ actual_status: 'offline' });
    drover.now += HOUR;
    expect(spent()).toBe(0);
    expect(budgetOf(drover.fleet, drover.now).total_dph).toBe(0.45);
  });

  it('stops charging from the first listing that showed a silent worker offline', () => {
    drover.boot(uuid);
    drover.beat(uuid);
    drover.now += SECOND;
    show({ actual_status: 'offline' });
    const before = spent();
    drover.pass(2 * MINUTE);
    show({ actual_status: 'offline' });
    expect(spent()).toBeCloseTo(before, 9);
  });

  it('books no download that was cut short, and gives the most that it can have cost', () => {
    drover.now += 5 * SECOND;
    show({ actual_status: 'loading' });
    register();
    drover.now += 6 * SECOND;
    end();

    expect(spent()).toBeCloseTo((5 * 0.05 + 6 * 0.45) / 3600, 9);
    // Six seconds at the offer's 900 Mbit/s.
    expect(unknownBetween(record(), 0, drover.now)).toBeCloseTo(0.00675, 9);
  });

  it.each([
    ['loads', () => show({ actual_status: 'loading' })],
    ['downloads', register],
    ['has booted', () => drover.boot(uuid)],
  ])('counts the whole boot against the daily cap, once, when it %s', (_, step) => {
    drover.now += 11 * HOUR;
    drover.configure({ max_daily_usd: 11 * 0.45 + 1.44 + 0.25 });
    step();
    expect(allowancesOf(drover.fleet, drover.now)[0].left).toBeCloseTo(0.25, 9);
  });

  it("stays small for a month's rental, and keeps each day's proofs", () => {
    drover.boot(uuid);
    let instance = record();
    const midnight = startOfDay(NOON) + DAY;
    for (let quarter = 1; quarter <= 30 * 96; quarter++) {
      const at = NOON + quarter * 15 * MINUTE;
      const done = Math.floor((at - 1 - midnight) / DAY) % 2 === 0 ? 10 : 0;
      const data = { period: String(quarter), done, failed: 0, work_s: 900, traffic_gb: 0.2 };
      const event = { type: 'drover.instance.results', subject: uuid, data, time: rfc3339(at) };
      instance = evolveInstance(instance, event);
    }
    const onDay = (day) =>
      proofsBetween(instance, midnight + day * DAY, midnight + (day + 1) * DAY);

    expect([0, 1, 2, 25, 26].map(onDay)).toEqual([960, 0, 960, 0, 960]);
    expect(JSON.stringify(instance.ledger).length).toBeLessThan(20_000);
  });

  it('moves with the clock, at no cost', () => {
    drover.boot(uuid);
    drover.now += HOUR;
    const shifted = { ...record(), ledger: shiftLedger(record().ledger, -3 * HOUR) };
    expect(spentBetween(shifted, 0, drover.now - 3 * HOUR)).toBe(spent());
  });
});
