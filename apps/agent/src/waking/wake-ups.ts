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
