// Whether a queue that is first in, first out starts its proofs in time.
import { HOUR, LAUNCH_WINDOW } from '@drover/fleet';
import type { Batch } from '../memory';
import { clamp } from '../numbers';

const ON_TIME = 0.95;
/** The feed blurs short bursts, so a floor is sized with some room. */
const ON_TIME_AT_FLOOR = 0.97;

/** In proofs per hour. It launches all that it may as soon as a queue begins to form. */
interface Scaler {
  warm: number;
  /** What it may add: in all, and in each window of the launch limit. */
  more: number;
  step: number;
  /** From then until the first that it launches take work. */
  delay: number;
}

/** The proofs that can have started so long after a queue began to form. */
function startedBy(age: number, { warm, more, step, delay }: Scaler): number {
  let [work, added] = [warm * age, 0];
  for (let left = age - delay; left > 0 && step > 0 && added < more; left -= LAUNCH_WINDOW) {
    const rate = Math.min(step, more - added);
    work += rate * left;
    added += rate;
  }
  return work / HOUR;
}

export const isOnTime = (arrivals: readonly Batch[], wait: number, scaler: Scaler): boolean =>
  shareOnTime(arrivals, wait, scaler) >= ON_TIME;

function shareOnTime(arrivals: readonly Batch[], wait: number, scaler: Scaler): number {
  // The first proof of a queue starts at once, if there is a worker to start it.
  const head = scaler.warm > 0 ? 1 : 0;
  let [since, ahead, onTime, all] = [0, 0, 0, 0];
  for (const { at, count } of arrivals) {
    if (ahead === 0 || startedBy(at - since, scaler) >= ahead) [since, ahead] = [at, 0];
    const room = startedBy(at + wait - since, scaler) + head - ahead;
    onTime += clamp(room, 0, count);
    ahead += count;
    all += count;
  }
  return onTime / all;
}

/** The least whole rate that is on time with no launch at all. */
export function leastWarmRate(arrivals: readonly Batch[], wait: number): number {
  const suffices = (warm: number) =>
    shareOnTime(arrivals, wait, { warm, more: 0, step: 0, delay: 0 }) >= ON_TIME_AT_FLOOR;
  let [low, high] = [0, 1];
  while (high < Number.MAX_SAFE_INTEGER / 4 && !suffices(high)) [low, high] = [high, 2 * high];
  while (high - low > 1) {
    const middle = Math.floor((low + high) / 2);
    if (suffices(middle)) high = middle;
    else low = middle;
  }
  return high;
}
