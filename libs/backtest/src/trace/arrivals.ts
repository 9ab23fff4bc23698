import { perMinute, WARM_UP_MIN } from '../model/scenario';
import { minutes } from '../report/summary';
import type { Trace } from './trace';

/** Proofs in each minute, scaled to `meanRate`. Throws if none come after the warm-up. */
export function arrivalsOf(trace: Trace, meanRate?: number): Float64Array {
  const arrivals = perMinute(trace.counts, trace.bucket_min, meanRate);
  if (arrivals.length <= WARM_UP_MIN) {
    throw new Error(
      `The trace covers ${minutes(arrivals.length)}. Its first day is a warm-up, so it must be longer.`,
    );
  }
  if (!arrivals.subarray(WARM_UP_MIN).some((count) => count > 0)) {
    throw new Error(
      'No proof arrives after the first day, which is a warm-up, so there is nothing to score.',
    );
  }
  return arrivals;
}
