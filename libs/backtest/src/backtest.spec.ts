import { plan } from '../../planner/src/plan';
import { queue } from '../../planner/src/testing/inputs';
import { SHAPES, synthetic } from './testing/synthetic';
import { OFFER_RULES, record, worldOf } from './backtest';
import { fixed, onOff, tuneSize } from './policies/baselines';
import { drover } from './policies/drover';
import { replay } from './model/replay';
import { DEFAULT_SCENARIO, perMinute } from './model/scenario';

const DAY = 1440;
const world = (arrivals, changes = {}) => worldOf(arrivals, { ...DEFAULT_SCENARIO, ...changes });
const flat = (perHour, days) => new Float64Array(days * DAY).fill(perHour / 60);
const withBurst = (arrivals, minute, count) => arrivals.fill(count, minute, minute + 1);

describe('the model', () => {
  it('spreads buckets over minutes and scales them to a mean rate', () => {
    expect([...perMinute([2, 6], 2)]).toEqual([1, 1, 3, 3]);
    expect([...perMinute([2, 6], 2, 60)]).toEqual([0.5, 0.5, 1.5, 1.5]);
  });

  it('charges the floor for a fleet that never boots or idles', () => {
    const score = replay(world(flat(300, 2)), fixed(6));
    expect(score.over_floor).toBeCloseTo(1, 9);
    expect(score.cost_usd).toBeCloseTo(6 * 0.6 * 24, 6);
    expect(score).toMatchObject({ on_time: 1, launches: 0 });
  });

  it('bills a boot, and serves from minute t + 1 + boot up to the objective', () => {
    const given = world(withBurst(flat(0, 2), 1500, 100));
    const { score, timeline } = record(given, ({ queued }) => (queued > 0 ? 1 : 0));
    expect(timeline.capacity.findIndex(Boolean)).toBe(1561);
    expect(score.cost_usd).toBeCloseTo(3 * 0.6, 6);
    expect(score.on_time).toBeCloseTo(0.5, 6);
  });

  it('counts work left at the end as late unless it is younger than the objective', () => {
    const arrivals = withBurst(withBurst(flat(0, 2), 1500, 30), 2500, 10);
    const untilDone = ({ minute }) => (minute < 2000 ? 1 : 0);
    expect(replay(world(withBurst(arrivals, 2870, 99)), untilDone).on_time).toBeCloseTo(0.75, 6);
  });

  it('drops booting workers first', () => {
    const wanted = ({ minute }) => (minute >= 100 && minute < 110 ? 3 : 1);
    expect(record(world(flat(0, 2)), wanted).timeline.capacity[111]).toBe(50);
  });

  it('applies the launch limit, boot failures and deaths', () => {
    const limited = record(world(flat(0, 2), { launch_limit: 10 }), fixed(25)).timeline.on_demand;
    expect([limited[1], limited[16], limited[31]]).toEqual([10, 20, 25]);
    const failing = record(world(flat(0, 2), { boot_failures: 0.15 }), fixed(500)).timeline;
    expect(failing.capacity[61] / 50 / 500).toBeCloseTo(0.85, 1);
    const { launches } = replay(world(flat(0, 3), { lifetime_h: 23 }), fixed(200));
    expect(launches / 400).toBeCloseTo(1, 0);
  });

  it('gives up on a run that is too late, and counts the rest as late', () => {
    const catchingUp = ({ minute }) => (minute < 1500 ? 0 : 100);
    expect(replay(world(flat(300, 9)), catchingUp).on_time).toBeGreaterThan(0.8);
    expect(replay(world(flat(300, 9)), catchingUp, (late) => late > 100).on_time).toBe(0);
  });

  it('tunes a baseline to its cheapest setting, or finds none', () => {
    expect(tuneSize(world(flat(310, 3)), onOff).setting).toEqual({ workers: 7 });
    expect(tuneSize(world(flat(1e6, 2)), fixed)).toBeNull();
  });
});

describe('Drover in the model', () => {
  it.each([40, 130, 300])('stops renting and releasing after a spike, at a flat %i/h', (rate) => {
    const given = world(withBurst(flat(rate, 2), DAY / 4, 2000));
    const { score, timeline } = record(given, drover(given));
    expect(new Set(timeline.wanted.subarray(1.25 * DAY)).size).toBe(1);
    expect(score.on_time).toBeGreaterThan(0.99);
  });

  it('boots a worker now and then for flat demand that would leave it mostly idle', () => {
    const given = world(flat(65, 2));
    const { over_floor, on_time } = replay(given, drover(given));
    expect(over_floor).toBeLessThan(1.2);
    expect(on_time).toBeGreaterThan(0.99);
  });

  it.each(Object.keys(SHAPES))('is on time on invented demand: %s', (shape) => {
    const given = world(synthetic(shape, 3));
    expect(replay(given, drover(given)).on_time).toBeGreaterThan(0.99);
  });

  it('does as well when the queue gives only its length', () => {
    const given = world(synthetic('drifting', 3));
    const planner = (input) =>
      plan({ ...input, demand: { ...input.demand, ...queue(input.demand.pending) } });
    const [full, bare] = [replay(given, drover(given)), replay(given, drover(given, { planner }))];
    expect(bare.on_time).toBeGreaterThan(0.99);
    expect(bare.over_floor).toBeLessThan(full.over_floor * 1.02);
  });

  it('scores the same when only its numbers of workers are replayed', () => {
    const given = world(synthetic('on and off', 3));
    const { score, timeline } = record(given, drover(given));
    expect(replay(given, ({ minute }) => timeline.wanted[minute])).toEqual(score);
  });

  it('chooses offers better than the simple rules on a mixed market', () => {
    const given = world(synthetic('drifting', 3), { mixed_offers: true });
    const own = replay(given, drover(given));
    expect(own.on_time).toBeGreaterThan(0.95);
    for (const prefer of Object.values(OFFER_RULES)) {
      expect(own.over_floor).toBeLessThan(replay(given, drover(given, { prefer })).over_floor);
    }
  });
});
