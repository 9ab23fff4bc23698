import type { Readings } from '@drover/fleet';
import { uptime } from 'node:os';

/** For durations. It reads like the wall clock at the start of the process, and is never stepped. */
export const monotonic = (): number => Math.round(performance.timeOrigin + performance.now());

/** The machine's uptime also counts its sleep, in which rentals go on billing. */
export function readClocks(): Readings {
  for (;;) {
    const [before, wall, after] = [uptime(), Date.now(), uptime()];
    // A process that was paused between the readings would take the pause for a step.
    if (after - before <= 1) return { wall, monotonic: Math.round(after * 1000) };
  }
}
