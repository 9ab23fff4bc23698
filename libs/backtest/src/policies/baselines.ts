import { EPSILON } from '@drover/planner';
import { replay, type Policy, type Score, type World } from '../model/replay';
import { MAX_WORKERS, ON_TIME_GOAL } from '../model/scenario';

export type Setting = Record<string, number>;

export interface Tuned {
  setting: Setting;
  score: Score;
  policy: () => Policy;
}

const HPA_TOLERANCE = 0.1;
const HPA_GRID = [5, 10, 20, 30, 40, 50, 75, 100].flatMap((target) =>
  [5, 30, 60, 120].flatMap((window_min) =>
    [0, 2, 4, 6].map((min_workers) => ({ target, window_min, min_workers })),
  ),
);
/** Cost rises with the fleet's size, but not strictly, so this many sizes are tried. */
const SIZES_COMPARED = 20;

export const fixed =
  (workers: number): Policy =>
  () =>
    workers;

export function onOff(workers: number): Policy {
  let lastWork = -Infinity;
  return ({ minute, served, queued }) => {
    if (served + queued > 0) lastWork = minute;
    return minute - lastWork < 60 ? workers : 0;
  };
}

function hpa({ target, window_min, min_workers }: (typeof HPA_GRID)[number]): Policy {
  // The wishes that may yet be the window's highest: falling in size, rising in time.
  const peaks: { minute: number; wish: number }[] = [];
  return ({ minute, queued, busy, fleet: { size } }) => {
    const exact = (queued + busy) / target;
    const wish = size > 0 && Math.abs(exact / size - 1) <= HPA_TOLERANCE ? size : Math.ceil(exact);
    while ((peaks.at(-1)?.wish ?? Infinity) <= wish) peaks.pop();
    peaks.push({ minute, wish });
    if ((peaks[0]?.minute ?? minute) <= minute - window_min) peaks.shift();
    return Math.max(min_workers, wish, Math.min(size, peaks[0]?.wish ?? 0));
  };
}

/** Tries settings, and spends no more time on one that can no longer be the best. */
class Tuning {
  best: Tuned | null = null;
  private readonly proofs: number;
  private readonly lowestCost: number;

  constructor(private readonly world: World) {
    this.proofs = world.arrivals.reduce((total, count) => total + count, 0);
    this.lowestCost = Math.min(...world.market.map((one) => one.dph_total / one.truth.rate));
  }

  meetsGoal(policy: Policy): boolean {
    return this.score(policy, Infinity).on_time >= ON_TIME_GOAL;
  }

  /** Of settings that cost the same, the one tried last wins. */
  try(setting: Setting, policy: () => Policy): void {
    const toBeat = this.best?.score.cost_per_proof ?? Infinity;
    const score = this.score(policy(), toBeat);
    if (score.on_time >= ON_TIME_GOAL && score.cost_per_proof <= toBeat) {
      this.best = { setting, policy, score };
    }
  }

  /** No proof costs less than on the market's best machine, so waste is never made up for. */
  private score(policy: Policy, toBeat: number): Score {
    const { lowestCost } = this;
    const mostLate = (1 - ON_TIME_GOAL) * this.proofs;
    const mostWaste = (toBeat - lowestCost + EPSILON) * this.proofs;
    return replay(
      this.world,
      policy,
      (late, proofs, cost_usd) => late > mostLate || cost_usd - proofs * lowestCost > mostWaste,
    );
  }
}

export function tuneSize(world: World, rule: (workers: number) => Policy): Tuned | null {
  const tuning = new Tuning(world);
  let [least, most] = [1, MAX_WORKERS];
  while (least < most) {
    const middle = Math.floor((least + most) / 2);
    if (tuning.meetsGoal(rule(middle))) most = middle;
    else least = middle + 1;
  }
  const largest = Math.min(MAX_WORKERS, least + SIZES_COMPARED - 1);
  for (let workers = largest; workers >= least; workers--) {
    tuning.try({ workers }, () => rule(workers));
  }
  return tuning.best;
}

/** Lean settings come first: they soon run late, or set a cost that the others soon exceed. */
export function tuneHpa(world: World, onProgress?: (share: number) => void): Tuned | null {
  const tuning = new Tuning(world);
  HPA_GRID.toReversed().forEach((setting, index) => {
    onProgress?.(index / HPA_GRID.length);
    tuning.try(setting, () => hpa(setting));
  });
  return tuning.best;
}
