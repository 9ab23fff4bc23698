import { DAY, MINUTE, plural, rfc3339, formatSpan } from '@drover/fleet';
import type { Backtest, Outcome } from '../backtest';
import type { Score } from '../model/replay';
import { ON_TIME_GOAL, type Scenario } from '../model/scenario';
import type { Trace } from '../trace/trace';

export interface Report extends Backtest {
  /** The file's name, or where else the demand came from. */
  source: string;
  trace: Trace;
  /** Proofs in each minute, as replayed. */
  arrivals: Float64Array;
  scenario: Scenario;
}

const GAPS_NAMED = 3;

export const minutes = (count: number): string => formatSpan(count * MINUTE);

const days = ({ arrivals }: Report) => (arrivals.length * MINUTE) / DAY;
const meanRate = ({ arrivals }: Report) =>
  (arrivals.reduce((a, b) => a + b) * 60) / arrivals.length;

export function toJson(report: Report) {
  const { trace, scenario, policies, offer_rules } = report;
  const scored = Object.entries(policies).map(
    ([name, outcome]) => [name, outcome && { ...outcome.score, setting: outcome.setting }] as const,
  );
  return {
    policies: Object.fromEntries(scored),
    offer_rules,
    scenario,
    trace: {
      start: rfc3339(trace.start),
      days: days(report),
      bucket_min: trace.bucket_min,
      mean_rate: meanRate(report),
      gaps: trace.gaps.map((gap) => ({ ...gap, from: rfc3339(gap.from) })),
    },
  };
}

export function describeGaps({ gaps }: Trace): string | null {
  if (gaps.length === 0) return null;
  const total = gaps.reduce((sum, gap) => sum + gap.minutes, 0);
  const named = gaps
    .slice(0, GAPS_NAMED)
    .map((gap) => `${minutes(gap.minutes)} from ${rfc3339(gap.from)}`);
  return (
    `The trace has ${gaps.length === 1 ? 'a gap' : `${gaps.length} gaps`} of ${minutes(total)} in all, ` +
    `counted as no demand: ${named.join(', ')}${gaps.length > GAPS_NAMED ? ', …' : '.'}`
  );
}

export function describeRun(report: Report): string[] {
  const { worker_rate, dph, boot_min, wait_slo_min, ...options } = report.scenario;
  const extras = [
    options.boot_failures > 0 && `${Math.round(options.boot_failures * 100)}% of boots fail`,
    options.lifetime_h !== null &&
      `workers die after ${minutes(options.lifetime_h * 60)} on average`,
    options.launch_limit !== null && `${options.launch_limit} launches per 15 min`,
    options.mixed_offers && 'a made-up market of unlike machines',
  ].filter(Boolean);
  return [
    `${+days(report).toFixed(1)} days at ${+meanRate(report).toFixed(1)} proofs/h; the first day is not scored.`,
    `A worker does ${worker_rate} proofs/h for $${dph.toFixed(2)}/h and boots in ${minutes(boot_min)}. ` +
      `A proof is on time within ${minutes(wait_slo_min)}.`,
    ...(extras.length > 0 ? [`Also: ${extras.join('; ')}.`] : []),
  ];
}

export function describeSetting({ setting }: Outcome): string {
  const { workers, target, window_min, min_workers } = setting;
  if (workers !== undefined) return plural(workers, 'worker');
  if (target === undefined) return 'untuned';
  return `${target} proofs a worker, ${window_min ?? 0} min window, at least ${min_workers ?? 0}`;
}

export const HEADINGS = [
  'Policy',
  'Per proof',
  'Over floor',
  'On time',
  'Total',
  'Launches',
  'Setting',
];

// Rounded down, so that a miss never reads as 95.0%.
const onTime = ({ on_time }: Score) => `${(Math.floor(on_time * 1000 + 1e-6) / 10).toFixed(1)}%`;

const figures = (score: Score): string[] => [
  score.proofs > 0 ? `$${score.cost_per_proof.toPrecision(3)}` : '-',
  score.proofs > 0 ? score.over_floor.toFixed(2) : '-',
  onTime(score),
  `$${Math.round(score.cost_usd).toLocaleString('en-US')}`,
  String(score.launches),
];

export function rows({ policies, offer_rules }: Report): string[][] {
  const unmet = ['-', '-', '-', '-', '-', 'none is 95% on time'];
  return [
    ...Object.entries(policies).map(([name, outcome]) =>
      outcome ? [name, ...figures(outcome.score), describeSetting(outcome)] : [name, ...unmet],
    ),
    ...Object.entries(offer_rules ?? {}).map(([name, score]) => [
      name,
      ...figures(score),
      "Drover's sizing with this choice of offers",
    ]),
  ];
}

export function verdict({ policies: { drover, ...baselines }, scenario }: Report): string {
  if (drover.score.on_time < ON_TIME_GOAL) {
    const hint =
      scenario.boot_min >= scenario.wait_slo_min
        ? 'A boot takes as long as the objective or longer, so only standing capacity can meet a burst.'
        : 'Demand outran the launch limit, the failed boots or the 500 workers of a replay; --mean-rate scales it.';
    return `Drover misses the objective here: ${onTime(drover.score)} on time. ${hint}`;
  }
  const [best] = Object.entries(baselines)
    .flatMap(([name, outcome]) => (outcome ? [{ name, cost: outcome.score.cost_per_proof }] : []))
    .sort((a, b) => a.cost - b.cost);
  if (!best) return 'Only Drover meets the objective.';
  const change = (drover.score.cost_per_proof / best.cost - 1) * 100;
  const amount = `${Math.abs(change).toFixed(1)}% ${change > 0 ? 'more' : 'less'}`;
  return `Drover costs ${amount} than ${best.name}, the cheapest baseline when tuned with hindsight.`;
}
