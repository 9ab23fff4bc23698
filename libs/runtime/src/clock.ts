import type { Readings } from '@drover/fleet';
import { uptime } from 'node:os';

/** For durations. It reads like the wall clock at the start of the process, and is never stepped. */
export const monotonic = (): number => Math.round(performance.timeOrigin + performance.now());

/** Uptime is read from a file, which is slow. Within this time no step is large enough to matter. */
const READING_LASTS_MS = 250;
let last: Readings = { wall: -Infinity, monotonic: 0 };

/** The machine's uptime also counts its sleep, in which rentals go on billing. */
export function readClocks(): Readings {
  const wall = Date.now();
  const passed = wall - last.wall;
  if (passed < 0 || passed > READING_LASTS_MS) return (last = readBoth());
  return { wall, monotonic: last.monotonic + passed };
}

function readBoth(): Readings {
  for (;;) {
    const [before, wall, after] = [uptime(), Date.now(), uptime()];
    // A process that was paused between the readings would take the pause for a step.
    if (after - before <= 1) return { wall, monotonic: Math.round(after * 1000) };
  }
}
