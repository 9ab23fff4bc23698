import { DAY, EMPTY_FLEET, HOUR, NO_USAGE, rfc3339 } from '@drover/fleet';
import { parse } from 'csv-parse/sync';
import fc from 'fast-check';
import { costsOf } from './costs';
import { cell, costsCsv } from './csv';
import { Series } from './series';

const MIDNIGHT = Date.parse('2030-01-02T00:00:00Z');
const hour = (hours) => MIDNIGHT + hours * HOUR;

/** Two dollars an hour from 22:00 to 03:00, of which the first hour is its boot. */
const overnight = {
  ...{ uuid: 'a', label: 'a', origin: 'launched', machine_id: 7, gpu_name: 'RTX 4090', dph: 2 },
  ...{ created_at: hour(-2), billed_from: hour(-2), registered_at: hour(-2), rental: null },
  ...{ running_at: hour(-1), ended_at: hour(3), kill: { at: hour(3) }, bench_rate: 60 },
  launch: { traffic_usd: 1 },
  usage: { ...NO_USAGE, proofs: 110, idle_s: 3600 },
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
      by_machine: [{ machine_id: 7, instances: 2, usd: 22 }],
      by_day: [
        { day: '2030-01-01', usd: 10 },
        { day: '2030-01-02', usd: 12 },
      ],
      by_state: { booting: 6, working: 12, idle: 4, failed: 0 },
      by_item: { gpu: 20, traffic: 2 },
    });
  });

  it('have a header in CSV even when there are none', () => {
    expect(costsCsv(costsOf([], MIDNIGHT), 'day')).toBe('day,usd\r\n');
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
    series.addInstance(overnight, EMPTY_FLEET);
    expect(column(series, 'projected_proofs_hr')).toEqual([0, 60, 60, 60, 60, 0, 0, 0]);
    expect(column(series, 'capacity_proofs_hr')).toEqual([0, 0, 60, 60, 60, 0, 0, 0]);
    expect(column(series, 'dph')).toEqual([0, 2, 2, 2, 2, 2, 0, 0]);
    expect(column(series, 'spent_usd')).toEqual([0, 1, 3, 5, 7, 9, 11, 11]);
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
