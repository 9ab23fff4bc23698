import { messageOf } from '@drover/bus';
import { firstValueFrom, fromEvent, merge, NEVER, timer, type Observable } from 'rxjs';
import type { Log } from './log';

export interface Loop {
  /** Waits for the current turn. */
  stop(): Promise<void>;
}

interface Repetition {
  /** What is being done, for the log: "Listing the rentals". */
  what: string;
  log: Log;
  /** The pause between turns. It may be `Infinity`. */
  everyMs: () => number;
  /** Emits when the pause may have changed, as with a setting. */
  changes?: Observable<unknown>;
}

/** A longer timer would overflow, and fire at once. */
const LONGEST_TIMER_MS = 2 ** 30;

/** Does something now and then again and again, one turn at a time. A failure is logged once. */
export function repeat(
  { what, log, everyMs, changes = NEVER }: Repetition,
  turn: (signal: AbortSignal) => Promise<unknown>,
): Loop {
  return inBackground(async (signal) => {
    let lastFailure: string | null = null;
    while (!signal.aborted) {
      const failure = await turn(signal).then(() => null, messageOf);
      if (failure !== lastFailure && !hasStopped(signal)) {
        if (failure === null) log.info(`${what} works again.`);
        else log.warn(`${what} failed: ${failure}`);
      }
      lastFailure = failure;
      const endedAt = performance.now();
      const left = () => endedAt + everyMs() - performance.now();
      while (!hasStopped(signal) && left() > 0) {
        const due = timer(Math.ceil(Math.min(left(), LONGEST_TIMER_MS)));
        await firstValueFrom(merge(due, changes, fromEvent(signal, 'abort')));
      }
    }
  });
}

/** Runs until it is stopped. What it throws is a bug, and ends the process. */
export function inBackground(work: (signal: AbortSignal) => Promise<void>): Loop {
  const stopping = new AbortController();
  const done = work(stopping.signal);
  return {
    stop() {
      stopping.abort();
      return done;
    },
  };
}

/** A call, because the compiler assumes that a property stays as it was across an `await`. */
export const hasStopped = (signal: AbortSignal): boolean => signal.aborted;
