import { setTimeout as sleep } from 'node:timers/promises';

/** Repeats `assertion` until it stops throwing and returns its value, or throws its last error. */
export async function eventually<T>(
  assertion: () => T | Promise<T>,
  { timeoutMs = 60_000, intervalMs = 25 } = {},
): Promise<T> {
  const began = performance.now();
  for (;;) {
    try {
      return await assertion();
    } catch (error) {
      const waited = performance.now() - began;
      if (waited > timeoutMs) throw error;
      // A long wait asks less often, which leaves the processor to what it waits for.
      await sleep(Math.max(intervalMs, Math.min(waited / 10, 100)));
    }
  }
}
