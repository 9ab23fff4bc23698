import { DAY, JOBS_PER_GPU, MINUTE, plural, rfc3339, formatSpan } from '@drover/fleet';
import type { Backtest, Outcome } from '../backtest';
import type { Score, Spend } from '../model/replay';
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
const CURIO_MAX_PENDING = 10;

export const minutes = (count: number): string => formatSpan(count * MINUTE);

const dollars = (amount: number) => `$${Math.round(amount).toLocaleString('en-US')}`;
const price = (amount: number) => `$${amount.toFixed(4).replace(/0?0$/, '')}`;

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
    options.boot_cost > 0 && `a launch costs ${price(options.boot_cost)} of traffic`,
    options.notice_min > 0 && `Drover knows the arrivals ${minutes(options.notice_min)} ahead`,
    options.boot_failures > 0 && `${Math.round(options.boot_failures * 100)}% of boots fail`,
    options.lifetime_h !== null &&
      `workers die after ${minutes(options.lifetime_h * 60)} on average`,
    options.launch_limit !== null && `${options.launch_limit} launches per 15 min`,
    options.mixed_offers && 'a made-up market of unlike machines',
  ].filter(Boolean);
  return [
    `${+days(report).toFixed(1)} days at ${+meanRate(report).toFixed(1)} proofs/h; the first day is not scored.`,
    `A worker does ${worker_rate} proofs/h for ${price(dph)}/h and boots in ${minutes(boot_min)}. ` +
      `A proof is on time within ${minutes(wait_slo_min)}.`,
    ...describeBids(report.scenario),
    ...(extras.length > 0 ? [`Also: ${extras.join('; ')}.`] : []),
  ];
}

function describeBids({ bid_dph, evictions, ...bids }: Scenario): string[] {
  if (bid_dph === null) return [];
  const risk =
    evictions === 0
      ? 'is never outbid; --evictions changes that'
      : `is assumed to be outbid every ${minutes(60 / evictions)} for ${minutes(bids.outbid_for_min)}, on average. ` +
        `Meanwhile it costs ${price(bids.disk_dph)}/h, and then restarts in ${minutes(bids.restart_min)}`;
  return [`A bid costs ${price(bid_dph)}/h and ${risk}.`];
}

export function describeSetting({ setting }: Outcome): string {
  const { rule, workers, target, window_min = 0, min_workers = 0 } = setting;
  const named = rule ? `${rule}: ` : '';
  if (workers !== undefined) return named + plural(workers, 'worker');
  if (target === undefined) return 'untuned';
  return `${named}${target} proofs a worker, ${window_min} min window, at least ${min_workers}`;
}

export function describePeak({ policies }: Report): string {
  const { peak_workers, max_pending } = policies.drover.score;
  return (
    `Drover's fleet peaks at ${plural(peak_workers, 'worker')}, booting or running. To feed it, Curio needs a MaxPending of ${max_pending}, ` +
    `and a core for each: ${JOBS_PER_GPU} open calls keep a GPU busy, and the default is ${CURIO_MAX_PENDING}.`
  );
}

// Rounded down, so that a miss never reads as 95.0%.
const onTime = ({ on_time }: Score) => `${(Math.floor(on_time * 1000 + 1e-6) / 10).toFixed(1)}%`;

const figures = (score: Score): string[] => [
  score.proofs > 0 ? `$${score.cost_per_proof.toPrecision(3)}` : '-',
  score.proofs > 0 ? score.over_floor.toFixed(2) : '-',
  onTime(score),
  dollars(score.cost_usd),
  String(score.launches),
];

/** Each policy that met the objective, and Drover in any case. */
export const outcomesOf = ({ policies }: Report): [string, Outcome][] =>
  Object.entries(policies).filter((entry): entry is [string, Outcome] => entry[1] !== null);

/** The first row holds the headings. */
export function resultTable({ policies, offer_rules }: Report): string[][] {
  const unmet = ['-', '-', '-', '-', '-', 'none is 95% on time'];
  return [
    ['Policy', 'Per proof', 'Over floor', 'On time', 'Total', 'Launches', 'Setting'],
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

const SPENT_ON: Record<keyof Spend, string> = {
  working: 'Proving',
  booting: 'Booting',
  boot_traffic: 'Traffic',
  idle: 'Idling',
  stopped_disks: 'Stopped disks',
  restarting: 'Restarts',
};

/** Where the money went, without the things that no policy paid for. */
export function spendTable(report: Report): string[][] {
  const outcomes = outcomesOf(report);
  const parts = (Object.keys(SPENT_ON) as (keyof Spend)[]).filter((part) =>
    outcomes.some(([, { score }]) => score.spend[part] > 0),
  );
  return [
    ['Spent on', ...parts.map((part) => SPENT_ON[part]), 'Peak fleet'],
    ...outcomes.map(([name, { score }]) => [
      name,
      ...parts.map((part) => dollars(score.spend[part])),
      String(score.peak_workers),
    ]),
  ];
}

export function verdict({ policies: { drover, ...baselines }, scenario }: Report): string {
  if (drover.score.on_time < ON_TIME_GOAL) {
    const hint =
      scenario.boot_min >= scenario.wait_slo_min
        ? 'A boot takes as long as the objective or longer, so only standing capacity can meet a burst.'
        : 'Demand outran the launch limit, the failed boots, the lost bids or the 500 workers of a replay; --mean-rate scales it.';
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
