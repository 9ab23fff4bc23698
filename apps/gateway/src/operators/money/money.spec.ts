import { roundedCosts } from '@drover/api';
import {
  DAY,
  EMPTY_FLEET,
  evolveInstance,
  HOUR,
  isInstanceEvent,
  rfc3339,
  sum,
} from '@drover/fleet';
import { parse } from 'csv-parse/sync';
import { own, Scenario } from '../../../../../libs/fleet/src/testing/scenario';
import { costsOf, periodOf } from './costs';
import { cell, costsCsv } from './csv';
import { Series } from './series';
import fc from 'fast-check';

const MIDNIGHT = Date.parse('2030-02-01T00:00:00Z');
const hour = (hours) => MIDNIGHT + hours * HOUR;

/** Two dollars an hour from 22:00 to 03:00: an hour's boot, three of work, and one idle. */
function rentOvernight() {
  const drover = new Scenario({ params_gb: 100 });
  drover.now = hour(-2);
  drover.quote(1, { dph_total: 2, storage_cost: 0, inet_down_cost: 0.01 });
  const uuid = drover.rented(1);
  drover.send('worker.register', { ...own(uuid), label: 'C.1' });
  drover.now = hour(-1);
  drover.boot(uuid, 60);
  for (const [index, done] of [30, 40, 40].entries()) {
    drover.pass(HOUR, () => drover.beat(uuid, { busy: drover.now < hour(2) }));
    const results = { period: String(index), done, failed: 0, work_s: 3600, traffic_gb: 0 };
    drover.send('dispatcher.results', { uuid, ...results });
  }
  drover.pass(HOUR, () => drover.beat(uuid, { busy: false }));
  drover.send('operator.kill', { uuid });
  drover.lookUp(1);
  return drover.events.filter(isInstanceEvent).reduce(evolveInstance, undefined);
}

const overnight = {
  ...rentOvernight(),
  history: [
    { state: 'launching', at: hour(-2) },
    { state: 'running', at: hour(-1) },
    { state: 'draining', at: hour(2) },
    { state: 'killed', at: hour(3) },
  ],
};

describe('costs', () => {
  it('are split by machine, day, state and item', () => {
    expect(costsOf([overnight, { ...overnight, uuid: 'b' }], MIDNIGHT + 3 * DAY)).toMatchObject({
      total_usd: 22,
      usd_per_proof: 0.1,
      by_machine: [{ machine_id: 1001, instances: 2, usd: 22 }],
      by_day: [
        { day: '2030-01-31', usd: 10 },
        { day: '2030-02-01', usd: 12 },
      ],
      by_month: [
        { month: '2030-01', usd: 10 },
        { month: '2030-02', usd: 12 },
      ],
      by_state: { booting: 6, working: 12, idle: 4, failed: 0 },
      by_item: { gpu: 20, traffic: 2 },
    });
  });

  it.each([
    [{ month: '2030-01' }, 5, 30, 0],
    [{ month: '2030-02' }, 6, 80, 2],
    [{ from: hour(0.5), to: hour(1.5) }, 2, 40, 0],
    [{ since: hour(2.5) }, 1, 0, 1],
    [{ to: hour(-1.5) }, 1.5, 0, 0],
  ])('count only what fell in %j', (asked, total_usd, proofs, idle) => {
    expect(costsOf([overnight], hour(9), periodOf(asked))).toMatchObject({
      total_usd,
      proofs,
      by_instance: [{ vast_id: 1, usd: total_usd, proofs }],
      by_day: [{ usd: total_usd }],
      by_state: { idle },
    });
  });

  it.each([{ to: hour(-2) }, { from: hour(3) }, { from: hour(99) }])('are none in %j', (period) => {
    expect(costsOf([overnight], hour(9), period)).toEqual(costsOf([], hour(9)));
  });

  it.each([
    [{ from: 2, to: 1 }, 'from: must be before to'],
    [{ month: '2030-01', to: 1 }, 'month: cannot'],
    [{ since: 1, from: 2 }, 'since: is another name'],
  ])('refuse %j', (asked, message) => expect(() => periodOf(asked)).toThrow(message));

  it('add up to the total in every table, also in cents', () => {
    const moment = fc.integer({ min: hour(-3), max: hour(4) });
    const three = [1, 2, 3].map((machine_id) => ({ ...overnight, machine_id }));
    const cents = (amounts) => sum(amounts.map((usd) => Math.round(100 * usd)));
    const property = fc.property(moment, moment, (from, to) => {
      const exact = costsOf(three, hour(9), { from, to });
      const { total_usd, by_instance, by_machine, by_day, by_month, by_state, by_item } =
        roundedCosts(exact);
      const tables = [by_instance, by_machine, by_day, by_month];
      const splits = [
        ...tables.map((rows) => rows.map(({ usd }) => usd)),
        ...[by_state, by_item].map(Object.values),
      ];
      expect(Math.abs(total_usd - exact.total_usd)).toBeLessThan(0.00501);
      expect(splits.map(cents)).toEqual(splits.map(() => cents([total_usd])));
      for (const row of by_instance)
        expect(cents(Object.values(row.by_state))).toBe(cents([row.usd]));
    });
    fc.assert(property, { seed: 1, numRuns: 200 });
  });

  it("name the rental and its bill in the CSV's last columns", () => {
    const [row] = parse(costsCsv(costsOf([overnight], hour(9)), 'instance'), { columns: true });
    expect(Object.entries(row).slice(-2)).toEqual([
      ['vast_id', '1'],
      ['billed_usd', ''],
    ]);
  });

  it('have a header in CSV even when there are none', () => {
    expect(costsCsv(costsOf([], MIDNIGHT), 'day')).toBe('day,usd,billed_usd\r\n');
  });

  it('hold no formula and no extra cell, whatever the label', () => {
    const label = fc.string({ unit: fc.constantFrom(...'=+-@;,"\' \t\r\n\x1bA') });
    fc.assert(
      fc.property(label, (text) => {
        const rows = parse(`${cell(text)},${cell(-1)}\r\n`);
        expect(rows).toEqual([[expect.not.stringMatching(/(^|;)\s*[=+\-@]|\p{Cc}/u), '-1']]);
      }),
      { seed: 1, numRuns: 500 },
    );
  });
});

describe('a series', () => {
  const column = (series, name) => series.points.map((point) => point[name]);

  it('shows an instance booting, working, draining and gone', () => {
    const series = new Series(hour(-3), hour(4), 8);
    series.addInstance({ ...overnight, jobs: null }, EMPTY_FLEET);
    expect(column(series, 'projected_proofs_hr')).toEqual([0, 60, 60, 60, 60, 0, 0, 0]);
    expect(column(series, 'capacity_proofs_hr')).toEqual([0, 0, 60, 60, 60, 0, 0, 0]);
    expect(column(series, 'dph')).toEqual([0, 2, 2, 2, 2, 2, 0, 0]);
    expect(column(series, 'spent_usd')).toEqual([0, 0, 3, 5, 7, 9, 11, 11]);
  });

  it('leaves demand unknown where it was stale', () => {
    const series = new Series(hour(0), hour(3), 4);
    const reading = (at, pending) => ({ observed_at: rfc3339(hour(at)), pending });
    for (const one of [reading(-0.1, 5), reading(1.8, 6), reading(1.9, 7)]) {
      series.addDemand(one, HOUR / 2);
    }
    expect(column(series, 'pending')).toEqual([5, null, 7, null]);
  });
});
