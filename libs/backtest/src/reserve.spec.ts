import { record, worldOf } from './backtest';
import { drover } from './policies/drover';
import { DEFAULT_SCENARIO } from './model/scenario';
import { plan } from '../../planner/src/plan';
import { ObedientFleet, queue } from '../../planner/src/testing/inputs';

/** Time runs six times faster than by default, so that the record fills in 480 minutes. */
const SCENARIO = { ...DEFAULT_SCENARIO, boot_min: 10, wait_slo_min: 20 };
const LENGTH = 900;

/** Five workers' worth in each batch, if they have 30 minutes for it. */
const batches = (arrives: (minute: number) => boolean) =>
  Float64Array.from({ length: LENGTH }, (_, minute) => (arrives(minute) ? 125 : 0));
const regular = batches((minute) => minute % 30 === 0);

function run(arrivals: Float64Array, demand = {}) {
  const world = worldOf(arrivals, SCENARIO);
  const plans = [];
  const planner = (input) => {
    plans.push(plan({ ...input, demand: { ...input.demand, ...demand } }));
    return plans.at(-1);
  };
  const { timeline, score } = record(world, drover(world, { planner }));
  const reserves = plans.map(({ memory }) => memory.hindsight?.reserve ?? 0);
  return { wanted: [...timeline.wanted], score, plans, reserves };
}

describe('the reserve', () => {
  it('keeps workers between regular batches, in place of booting them all again, and says why', () => {
    const { wanted, score, plans } = run(regular);
    expect(new Set(wanted.slice(0, 120))).toContain(0);
    expect(new Set(wanted.slice(300))).toEqual(new Set([7, 8]));
    expect(score.on_time).toBe(1);
    expect(plans.at(-1).explanation).toContain('it costs less to keep 7 workers');
  });

  it('lapses two objectives after the last batch', () => {
    const { wanted } = run(batches((minute) => minute % 30 === 0 && minute <= 600));
    expect(wanted[630]).toBe(7);
    expect(Math.max(...wanted.slice(641))).toBe(0);
  });

  it.each([
    ['batches that are far apart', batches((minute) => minute % 90 === 0), {}],
    ['one run of batches', batches((minute) => minute % 20 === 0 && minute >= 720), {}],
    ['a capped queue', regular, { capped: true }],
  ])('is none for %s', (_, arrivals, demand) => {
    expect(Math.max(...run(arrivals, demand).reserves)).toBe(0);
  });

  it('is none where notice of each batch makes booting for it cheaper', () => {
    const arrivals = batches((minute) => minute % 35 === 0);
    expect(run(arrivals).reserves.at(-1)).toBeGreaterThan(0);
    const upcoming = [{ in_s: 86_400, count: 125 }];
    expect(run(arrivals, { upcoming }).reserves.at(-1)).toBe(0);
  });

  it('rests on a bounded record, which starts again after a break or a new objective', () => {
    const fleet = new ObedientFleet({ demand: queue(0) });
    const slots = () => fleet.look().memory.hindsight.counts.length;
    fleet.run(72 * 3600, 1800);
    expect(slots()).toBe(288);
    fleet.wait(3 * 3600);
    expect(slots()).toBe(0);
    fleet.run(6 * 3600, 1800);
    expect(slots()).toBeGreaterThan(0);
    fleet.state.settings.wait_slo_s *= 2;
    expect(slots()).toBe(0);
  });
});
