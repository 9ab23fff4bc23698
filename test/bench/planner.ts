// The figures in docs/reference/measurements.md. `npm run bench -- planner [PART…]`
import { existsSync } from 'node:fs';
import { backtest, DEFAULT_SCENARIO, OFFER_RULES, worldOf, type Scenario } from '@drover/backtest';
import { replay, type Score } from '../../libs/backtest/src/model/replay';
import { tuneHpa } from '../../libs/backtest/src/policies/baselines';
import { drover } from '../../libs/backtest/src/policies/drover';
import { SHAPES, synthetic } from '../../libs/backtest/src/testing/synthetic';
import { publicTrace, tracePath, TRACES } from '../support/traces';
import { bids, WHOLE_COST } from './planner/bids';
import { cell, geometricMean } from './planner/scores';

type Demands = [name: string, arrivals: Float64Array][];

const recorded = (meanRate = 300): Demands =>
  TRACES.map((name) => [name, publicTrace(name, meanRate)]);

function table(
  title: string,
  demands: Demands,
  run: (arrivals: Float64Array) => Record<string, Score>,
) {
  const results = demands.map(([, arrivals]) => run(arrivals));
  const columns = Object.keys(results[0]);
  console.log(`\n${title}: cost over the floor (on time)\n${['', ...columns].join(' | ')}`);
  results.forEach((scores, at) =>
    console.log([demands[at][0], ...Object.values(scores).map(cell)].join(' | ')),
  );
  const means = columns.map((column) => geometricMean(results.map((scores) => scores[column])));
  console.log(['geometric mean', ...means].join(' | '));
}

function againstHpa(title: string, demands: Demands, changes: Partial<Scenario> = {}) {
  table(title, demands, (arrivals) => {
    const world = worldOf(arrivals, { ...DEFAULT_SCENARIO, ...changes });
    return { drover: replay(world, drover(world)), hpa: tuneHpa(world)?.score };
  });
}

const PARTS: Record<string, () => void | Promise<void>> = {
  headline() {
    let slowest = 0;
    table('Defaults', recorded(), (arrivals) => {
      const start = performance.now();
      const policies = Object.entries(backtest(arrivals, DEFAULT_SCENARIO).policies);
      slowest = Math.max(slowest, performance.now() - start);
      return Object.fromEntries(policies.map(([name, outcome]) => [name, outcome?.score]));
    });
    const megabytes = Math.round(process.resourceUsage().maxRSS / 1024);
    console.log(`Slowest trace: ${(slowest / 1000).toFixed(1)} s. Peak memory: ${megabytes} MB.`);
  },
  bids,
  conditions() {
    againstHpa('15% of boots fail', recorded(), { boot_failures: 0.15 });
    againstHpa('Boots of 30 min', recorded(), { boot_min: 30 });
    againstHpa('Boots of 90 min', recorded(), { boot_min: 90 });
    againstHpa('A tenth of the load', recorded(30));
    againstHpa('Workers die after a day', recorded(), { lifetime_h: 24 });
    againstHpa('10 launches per 15 min', recorded(), { launch_limit: 10 });
    againstHpa('A one-hour objective', recorded(), { wait_slo_min: 60 });
  },
  transformed() {
    againstHpa(
      'Backwards',
      recorded().map(([name, arrivals]) => [name, arrivals.reverse()]),
    );
    againstHpa('Three times the load', recorded(900));
  },
  invented() {
    const shapes = Object.keys(SHAPES) as (keyof typeof SHAPES)[];
    const demands: Demands = shapes.map((shape) => [shape, synthetic(shape, 28)]);
    againstHpa('Invented demand', demands);
    table('The same with the whole cost', demands, (arrivals) => {
      const run = (changes: Partial<Scenario>) => {
        const world = worldOf(arrivals, { ...WHOLE_COST, ...changes });
        return replay(world, drover(world));
      };
      return { on_demand: run({}), 'evictions 0.3': run({ bid_dph: 0.39, evictions: 0.3 }) };
    });
  },
  market() {
    table('A made-up mixed market', recorded(), (arrivals) => {
      const world = worldOf(arrivals, { ...DEFAULT_SCENARIO, mixed_offers: true });
      const rules = Object.entries({ drover: undefined, ...OFFER_RULES });
      return Object.fromEntries(
        rules.map(([name, prefer]) => [name, replay(world, drover(world, { prefer }))]),
      );
    });
  },
};

async function main(asked: string[]) {
  for (const name of asked.length > 0 ? asked : Object.keys(PARTS)) {
    if (!PARTS[name])
      throw new Error(`No part ${name}. Choose from ${Object.keys(PARTS).join(', ')}.`);
    if (name === 'invented' || existsSync(tracePath(TRACES[0]))) await PARTS[name]();
    else console.log(`Skipping ${name}: it needs ${tracePath(TRACES[0])} and its neighbours.`);
  }
}

void main(process.argv.slice(2));
