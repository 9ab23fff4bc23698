import { replay, type Policy, type Score, type World } from './replay';
import { MAX_WORKERS, ON_TIME_GOAL } from './scenario';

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

export function hpa({ target, window_min, min_workers }: (typeof HPA_GRID)[number]): Policy {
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

/** Scores settings, and spends no more time on one that has missed the goal for good. */
function attemptsIn(world: World) {
  const mostLate = (1 - ON_TIME_GOAL) * world.arrivals.reduce((total, count) => total + count, 0);
  return (setting: Setting, policy: () => Policy): Tuned => ({
    setting,
    policy,
    score: replay(world, policy(), mostLate),
  });
}

const meetsGoal = ({ score }: Tuned): boolean => score.on_time >= ON_TIME_GOAL;

const cheapest = (attempts: Tuned[]): Tuned | null =>
  attempts.filter(meetsGoal).sort((a, b) => a.score.over_floor - b.score.over_floor)[0] ?? null;

export function tuneSize(world: World, rule: (workers: number) => Policy): Tuned | null {
  const attempt = attemptsIn(world);
  const sized = (workers: number) => attempt({ workers }, () => rule(workers));
  let [least, most] = [1, MAX_WORKERS];
  while (least < most) {
    const middle = Math.floor((least + most) / 2);
    if (meetsGoal(sized(middle))) most = middle;
    else least = middle + 1;
  }
  const length = Math.min(SIZES_COMPARED, MAX_WORKERS + 1 - least);
  return cheapest(Array.from({ length }, (_, more) => sized(least + more)));
}

export function tuneHpa(world: World, onProgress?: (share: number) => void): Tuned | null {
  const attempt = attemptsIn(world);
  return cheapest(
    HPA_GRID.map((setting, index) => {
      onProgress?.(index / HPA_GRID.length);
      return attempt(setting, () => hpa(setting));
    }),
  );
}
