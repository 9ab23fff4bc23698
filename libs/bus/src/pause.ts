import { setTimeout } from 'node:timers/promises';

/** Waits, or returns early once the signal aborts. */
export const pause = (ms: number, signal?: AbortSignal): Promise<void> =>
  setTimeout(ms, undefined, { signal }).catch(() => undefined);
