import { fixed, onOff, tuneHpa, tuneSize, type Setting, type Tuned } from './policies/baselines';
import { drover } from './policies/drover';
import { marketOf, type Machine } from './model/market';
import { replay, type Policy, type Score, type World } from './model/replay';
import type { Scenario } from './model/scenario';

/** A policy's run, minute by minute. */
interface Timeline {
  wanted: Uint16Array;
  /** Proofs per hour of the running workers. */
  capacity: Float32Array;
  /** Booting and running. */
  workers: Uint16Array;
  /** Of the oldest queued proof, in minutes. */
  wait: Float32Array;
}

export interface Outcome {
  score: Score;
  setting: Setting;
  timeline: Timeline;
}

export interface Backtest {
  /** Null for a baseline that meets the objective with none of its settings. */
  policies: { drover: Outcome } & Record<'fixed' | 'on_off' | 'hpa', Outcome | null>;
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

export function record(world: World, policy: Policy, onProgress?: (share: number) => void) {
  const { length } = world.arrivals;
  const timeline: Timeline = {
    wanted: new Uint16Array(length),
    capacity: new Float32Array(length),
    workers: new Uint16Array(length),
    wait: new Float32Array(length),
  };
  const score = replay(world, (view) => {
    const { minute, fleet } = view;
    if (minute % 1440 === 0) onProgress?.(minute / length);
    timeline.capacity[minute] = fleet.rate;
    timeline.workers[minute] = fleet.size;
    timeline.wait[minute] = view.oldest_wait;
    return (timeline.wanted[minute] = policy(view));
  });
  return { score, timeline };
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
  const baseline = (name: string, tune: (report: (share: number) => void) => Tuned | null) => {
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
    },
    offer_rules: scenario.mixed_offers
      ? {
          cheapest_per_hour: choosing('cheapest_per_hour'),
          dlperf_per_dollar: choosing('dlperf_per_dollar'),
        }
      : null,
  };
}
