// The whole cost in four markets. Each replay is a job, and the jobs are shared among the cores.
import { once } from 'node:events';
import { availableParallelism } from 'node:os';
import { isMainThread, parentPort, Worker } from 'node:worker_threads';
import { DEFAULT_SCENARIO, worldOf, type Scenario } from '@drover/backtest';
import { sum } from '@drover/fleet';
import { replay, type Score } from '../../../libs/backtest/src/model/replay';
import {
  fixed,
  onOff,
  tuneHpa,
  tuneOnBids,
  tuneSize,
} from '../../../libs/backtest/src/policies/baselines';
import { drover } from '../../../libs/backtest/src/policies/drover';
import { publicTrace, TRACES } from '../../support/traces';
import { cell, geometricMean } from './scores';

export const WHOLE_COST = { ...DEFAULT_SCENARIO, boot_cost: 0.37, notice_min: 76 };
const EVICTIONS = [0.05, 0.3, 3];
const SEEDS = [1, 2, 3];

interface Job {
  trace: string;
  scenario: Scenario;
  policy: 'drover' | 'baseline';
}

function run({ trace, scenario, policy }: Job): Score | undefined {
  const world = worldOf(publicTrace(trace), scenario);
  if (policy === 'drover') return replay(world, drover(world));
  if (scenario.bid_dph !== null) return tuneOnBids(world)?.score;
  return [tuneHpa(world), tuneSize(world, onOff), tuneSize(world, fixed)]
    .flatMap((tuned) => tuned?.score ?? [])
    .sort((a, b) => a.over_floor - b.over_floor)[0];
}

async function runAll(jobs: Job[]): Promise<Score[]> {
  const scores = [];
  const left = jobs.entries();
  const execArgv = ['--require', require.resolve('../../support/typescript.js')];
  const thread = async () => {
    const worker = new Worker(`require(${JSON.stringify(__filename)})`, { eval: true, execArgv });
    for (const [at, job] of left) {
      worker.postMessage(job);
      [scores[at]] = await once(worker, 'message');
    }
    await worker.terminate();
  };
  await Promise.all(Array.from({ length: Math.min(8, availableParallelism()) }, thread));
  return scores;
}

const mean = (values: number[]) => sum(values) / values.length;
const leastOnTime = (scores: Score[]) =>
  `${(Math.floor(Math.min(...scores.map(({ on_time }) => on_time)) * 1000 + 1e-6) / 10).toFixed(1)}%`;

/** In multiples of the floor, so that a row's parts add up to the plain mean of its costs. */
const split = (scores: Score[]) =>
  Object.keys(scores[0].spend).map((part) =>
    mean(scores.map((one) => (one.spend[part] / one.cost_usd) * one.over_floor)).toFixed(3),
  );

async function market(title: string, changes: Partial<Scenario>, seeds: number[]) {
  const jobsOf = (policy: Job['policy'], seed: number) =>
    TRACES.map((trace) => ({ trace, policy, scenario: { ...WHOLE_COST, ...changes, seed } }));
  const scores = await runAll([
    ...jobsOf('baseline', seeds[0]),
    ...seeds.flatMap((seed) => jobsOf('drover', seed)),
  ]);
  const baselines = scores.splice(0, TRACES.length);
  const row = (name: string, own: Score[], baseline: string) => [
    ...[name, geometricMean(own), leastOnTime(own), baseline],
    ...[...split(own), Math.max(...own.map(({ peak_workers }) => peak_workers))],
  ];
  const rows = [
    ['', 'drover', 'least on time', 'best baseline', ...Object.keys(scores[0].spend), 'peak fleet'],
    ...TRACES.map((trace, at) =>
      row(
        trace,
        scores.filter((_, job) => job % TRACES.length === at),
        cell(baselines[at]),
      ),
    ),
    row('geometric mean', scores, geometricMean(baselines)),
  ];
  console.log(`\n${title}\n${rows.map((cells) => cells.join(' | ')).join('\n')}`);
  if (seeds.length === 1) return;
  const bySeed = seeds.map((_, at) =>
    geometricMean(scores.slice(at * TRACES.length, (at + 1) * TRACES.length)),
  );
  console.log(
    `With seeds ${seeds.join(', ')}: ${bySeed.join(', ')}. The baseline has the first, and only bids.`,
  );
}

export async function bids(): Promise<void> {
  console.log('\nCost over the floor, with --mean-rate 300 --boot-cost 0.37 --notice 76m');
  console.log('Its parts are plain means, over the seeds and in the last row over the traces.');
  await market('On demand only', {}, SEEDS.slice(0, 1));
  for (const evictions of EVICTIONS) {
    await market(`--bid-dph 0.39 --evictions ${evictions}`, { bid_dph: 0.39, evictions }, SEEDS);
  }
}

if (!isMainThread) parentPort.on('message', (job: Job) => parentPort.postMessage(run(job)));
