import { SECOND, type Settings } from '@drover/fleet';
import {
  connect,
  debounce,
  exhaustMap,
  map,
  race,
  startWith,
  take,
  timer,
  type Observable,
} from 'rxjs';

/** A steady trickle delays the agent by at most this many debounces. */
const LONGEST_WAIT = 5;
const LOOKS_PER_IDLE_LIMIT = 20;
const LONGEST_PAUSE_S = 15;

/** Time alone can make a proposal due. Looking costs no model call, so the agent looks often. */
export function routinePauseMs({ agent_interval_s, scale_down_after_s }: Settings): number {
  const forIdlers = Math.max(1, scale_down_after_s / LOOKS_PER_IDLE_LIMIT);
  return Math.min(agent_interval_s, forIdlers, LONGEST_PAUSE_S) * SECOND;
}

/** Emits once the news has paused for the debounce, which is asked afresh each time. */
export const settled = (news: Observable<unknown>, debounceMs: () => number): Observable<void> =>
  news.pipe(
    connect((shared) => {
      const quiet = shared.pipe(
        startWith(null),
        debounce(() => timer(debounceMs())),
        take(1),
      );
      return shared.pipe(exhaustMap(() => race(quiet, timer(LONGEST_WAIT * debounceMs()))));
    }),
    map(() => undefined),
  );
