import {
  fixed,
  onOff,
  tuneHpa,
  tuneOnBids,
  tuneSize,
  type OnShare,
  type Setting,
  type Tuned,
} from './policies/baselines';
import { drover } from './policies/drover';
import { marketOf, type Machine } from './model/market';
import { replay, type Policy, type Score, type World } from './model/replay';
import type { Scenario } from './model/scenario';
import type { WorkerRecord } from './model/worker';

/** A policy's run, minute by minute. */
interface Timeline {
  wanted: Uint16Array;
  /** Proofs per hour of the running workers. */
  capacity: Float32Array;
  /** The workers of each kind that are booting or running, and the bids that are stopped. */
  on_demand: Uint16Array;
  bids: Uint16Array;
  outbid: Uint16Array;
  /** Of the oldest queued proof, in minutes. */
  wait: Float32Array;
}

export interface Outcome {
  score: Score;
  setting: Setting;
  timeline: Timeline;
  workers: readonly WorkerRecord[];
}

export interface Backtest {
  /** Null for a baseline that meets the objective with none of its settings. */
  policies: { drover: Outcome } & Record<'fixed' | 'on_off' | 'hpa', Outcome | null> & {
      /** The cheapest baseline on bids alone. Absent if bids are not on offer. */
      best_on_bids?: Outcome | null;
    };
  /** In a mixed market: Drover's sizing, with its choice of offers swapped for a simple rule. */
  offer_rules: Record<keyof typeof OFFER_RULES, Score> | null;
}

export type OnProgress = (stage: string, share: number) => void;

export const OFFER_RULES = {
  cheapest_per_hour: (a: Machine, b: Machine) => a.dph_total - b.dph_total,
  dlperf_per_dollar: (a: Machine, b: Machine) => b.dlperf / b.dph_total - a.dlperf / a.dph_total,
};

export const worldOf = (arrivals: Float64Array, scenario: Scenario): World => ({
  arrivals,
  scenario,
  market: marketOf(scenario),
});

export function record(world: World, policy: Policy, onProgress?: OnShare) {
  const { length } = world.arrivals;
  const timeline: Timeline = {
    wanted: new Uint16Array(length),
    capacity: new Float32Array(length),
    on_demand: new Uint16Array(length),
    bids: new Uint16Array(length),
    outbid: new Uint16Array(length),
    wait: new Float32Array(length),
  };
  let workers: Outcome['workers'] = [];
  const score = replay(world, (view) => {
    const { minute, fleet } = view;
    if (minute % 1440 === 0) onProgress?.(minute / length);
    timeline.capacity[minute] = fleet.rate;
    timeline.on_demand[minute] = fleet.size - fleet.bids - fleet.stopped.length;
    timeline.bids[minute] = fleet.bids;
    timeline.outbid[minute] = fleet.stopped.length;
    workers = fleet.workers;
    timeline.wait[minute] = view.oldest_wait;
    return (timeline.wanted[minute] = policy(view));
  });
  return { score, timeline, workers };
}

/** Replays the arrivals against Drover, untuned, and each baseline, tuned with hindsight. */
export function backtest(
  arrivals: Float64Array,
  scenario: Scenario,
  onProgress?: OnProgress,
): Backtest {
  const world = worldOf(arrivals, scenario);
  const stage = (name: string) => {
    onProgress?.(name, 0);
    return (share: number) => onProgress?.(name, share);
  };
  const baseline = (name: string, tune: (report: OnShare) => Tuned | null) => {
    const tuned = tune(stage(name));
    return tuned && { setting: tuned.setting, ...record(world, tuned.policy()) };
  };
  const choosing = (rule: keyof typeof OFFER_RULES) =>
    record(world, drover(world, { prefer: OFFER_RULES[rule] }), stage(rule)).score;

  return {
    policies: {
      drover: { setting: {}, ...record(world, drover(world), stage('drover')) },
      fixed: baseline('fixed', () => tuneSize(world, fixed)),
      on_off: baseline('on_off', () => tuneSize(world, onOff)),
      hpa: baseline('hpa', (report) => tuneHpa(world, report)),
      ...(scenario.bid_dph !== null && {
        best_on_bids: baseline('best_on_bids', (report) => tuneOnBids(world, report)),
      }),
    },
    offer_rules: scenario.mixed_offers
      ? {
          cheapest_per_hour: choosing('cheapest_per_hour'),
          dlperf_per_dollar: choosing('dlperf_per_dollar'),
        }
      : null,
  };
}
