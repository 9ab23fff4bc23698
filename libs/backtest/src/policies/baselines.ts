import { EPSILON } from '@drover/planner';
import type { Machine } from '../model/market';
import { replay, type Policy, type Score, type World } from '../model/replay';
import { MAX_WORKERS, ON_TIME_GOAL } from '../model/scenario';

type HpaSetting = (typeof HPA_GRID)[number];
/** `rule` is named only where the best of several is reported. */
export type Setting = Partial<HpaSetting & { rule: string; workers: number }>;
export type OnShare = (share: number) => void;

interface Candidate {
  setting: Setting;
  policy: () => Policy;
}

export interface Tuned extends Candidate {
  score: Score;
}

const HPA_TOLERANCE = 0.1;
/** Lean settings come first: they soon run late, or set a cost that the others soon exceed. */
const HPA_GRID = [100, 75, 50, 40, 30, 20, 10, 5].flatMap((target) =>
  [120, 60, 30, 5].flatMap((window_min) =>
    [6, 4, 2, 0].map((min_workers) => ({ target, window_min, min_workers })),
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

function hpa({ target, window_min, min_workers }: HpaSetting): Policy {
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

/** An outbid worker still counts: replacing it at once costs more, by its second boot. */
const onBids =
  (policy: Policy): Policy =>
  (view) => {
    view.fleet.resize(policy(view), 'bid');
    return view.fleet.size;
  };

/** Tries settings, and spends no more time on one that can no longer be the best. */
class Tuning {
  best: Tuned | null = null;
  private readonly proofs: number;
  private readonly lowestCost: number;

  constructor(
    private readonly world: World,
    dphOf = (machine: Machine) => machine.dph_total,
  ) {
    this.proofs = world.arrivals.reduce((total, count) => total + count, 0);
    this.lowestCost = Math.min(...world.market.map((one) => dphOf(one) / one.truth.rate));
  }

  /** From the smallest fleet that is on time. One that is too dear needs no larger one tried. */
  trySizes(candidate: (workers: number) => Candidate): void {
    let [least, most] = [1, MAX_WORKERS];
    while (least < most) {
      const middle = Math.floor((least + most) / 2);
      const { score, isDear } = this.run(candidate(middle));
      if (isDear || score.on_time >= ON_TIME_GOAL) most = middle;
      else least = middle + 1;
    }
    const largest = Math.min(MAX_WORKERS, least + SIZES_COMPARED - 1);
    for (let workers = largest; workers >= least; workers--) this.try(candidate(workers));
  }

  tryGrid(candidate: (setting: HpaSetting) => Candidate, onProgress?: OnShare): void {
    HPA_GRID.forEach((setting, index) => {
      onProgress?.(index / HPA_GRID.length);
      this.try(candidate(setting));
    });
  }

  /** Of settings that cost the same, the one tried last wins. */
  private try(candidate: Candidate): void {
    const { score, isDear } = this.run(candidate);
    if (!isDear && score.on_time >= ON_TIME_GOAL && score.cost_per_proof <= this.toBeat) {
      this.best = { ...candidate, score };
    }
  }

  private get toBeat(): number {
    return this.best?.score.cost_per_proof ?? Infinity;
  }

  /** No proof costs less than on the market's best machine, so waste is never made up for. */
  private run({ policy }: Candidate): { score: Score; isDear: boolean } {
    const { lowestCost } = this;
    const mostLate = (1 - ON_TIME_GOAL) * this.proofs;
    const mostWaste = (this.toBeat - lowestCost + EPSILON) * this.proofs;
    let isDear = false;
    const score = replay(this.world, policy(), (late, proofs, cost_usd) => {
      isDear = cost_usd - proofs * lowestCost > mostWaste;
      return isDear || late > mostLate;
    });
    return { score, isDear };
  }
}

export function tuneSize(world: World, rule: (workers: number) => Policy): Tuned | null {
  const tuning = new Tuning(world);
  tuning.trySizes((workers) => ({ setting: { workers }, policy: () => rule(workers) }));
  return tuning.best;
}

export function tuneHpa(world: World, onProgress?: OnShare): Tuned | null {
  const tuning = new Tuning(world);
  tuning.tryGrid((setting) => ({ setting, policy: () => hpa(setting) }), onProgress);
  return tuning.best;
}

/** The cheapest of all three rules on bids alone. */
export function tuneOnBids(world: World, onProgress?: OnShare): Tuned | null {
  const tuning = new Tuning(world, ({ truth }) => truth.bid_dph);
  const bidding = (setting: Setting, policy: () => Policy): Candidate => ({
    setting,
    policy: () => onBids(policy()),
  });
  tuning.tryGrid((setting) => bidding({ rule: 'hpa', ...setting }, () => hpa(setting)), onProgress);
  tuning.trySizes((workers) => bidding({ rule: 'on_off', workers }, () => onOff(workers)));
  tuning.trySizes((workers) => bidding({ rule: 'fixed', workers }, () => fixed(workers)));
  return tuning.best;
}
