import { execFile } from 'node:child_process';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { describeWithData } from '../support/shared-data';
import { TRACES } from '../support/traces';

/** Cost over the floor of fixed, on_off and hpa, from an independent implementation of the model. */
const REFERENCE = {
  'nab-nyc-taxi': [1.49, 1.49, 1.08],
  'nab-tweets-aapl': [6.57, 6.56, 1.17],
  'philly-bursty': [12.43, 8.78, 1.67],
  'philly-onoff': [24.13, 6.42, 1.89],
  'philly-steady': [1.17, 1.17, 1.05],
};

describeWithData(...TRACES.map((name) => `traces/${name}.csv`))('the public traces', () => {
  let lines: string[];
  beforeAll(async () => {
    const args = [join(__dirname, '../bench/run.js'), 'planner', 'headline'];
    lines = (await promisify(execFile)(process.execPath, args)).stdout.split('\n');
  }, 300_000);

  const row = (name: string) =>
    lines
      .find((line) => line.startsWith(name))
      .split(' | ')
      .slice(1)
      .map((cell) => cell.match(/[\d.]+/g).map(Number))
      .map(([cost, onTime]) => ({ cost, onTime }));

  it.each(TRACES)('%s: the baselines match the reference within 2 in 100', (name) => {
    const errors = REFERENCE[name].map((cost, at) => Math.abs(row(name)[at + 1].cost / cost - 1));
    expect(Math.max(...errors)).toBeLessThan(0.02);
  });

  it.each(TRACES)('%s: Drover is on time and cheaper than the tuned hpa', (name) => {
    const [drover, , , hpa] = row(name);
    expect(drover.onTime).toBeGreaterThanOrEqual(95);
    expect(drover.cost).toBeLessThan(hpa.cost);
  });

  it('Drover costs at most 1.25 times the floor', () => {
    expect(row('geometric mean')[0].cost).toBeLessThanOrEqual(1.25);
  });
});
