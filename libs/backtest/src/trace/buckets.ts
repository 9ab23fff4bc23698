import { DAY, MINUTE, formatSpan, type Instant } from '@drover/fleet';
import { MOST_DAYS, type Trace } from './trace';

export interface Sample {
  line: number;
  at: Instant;
  count: number;
}

/** Sorts the samples into even buckets, and notes which are missing. */
export function inBuckets(unsorted: readonly Sample[]): Trace {
  const samples = unsorted.toSorted((a, b) => a.at - b.at);
  const [first, last] = [samples[0], samples.at(-1)];
  if (!first || !last || first === last) throw new Error('a trace needs more than one row');
  const days = (last.at - first.at) / DAY;
  if (days > MOST_DAYS) {
    throw new Error(
      `lines ${first.line} and ${last.line} are ${Math.ceil(days)} days apart, and a trace can span ${MOST_DAYS}`,
    );
  }

  const step = commonestStep(samples);
  if (step % MINUTE !== 0 && MINUTE % step !== 0) {
    throw new Error(
      `the rows are ${formatSpan(step)} apart; use whole minutes, or a divisor of one`,
    );
  }
  const bucket = Math.max(step, MINUTE);
  const counts = new Array<number>(Math.floor((last.at - first.at) / bucket) + 1).fill(0);
  const gaps: Trace['gaps'] = [];
  let previous = first;
  for (const sample of samples) {
    const apart = sample.at - previous.at;
    if (apart % step !== 0) {
      throw new Error(
        `line ${sample.line} is ${formatSpan(apart)} after line ${previous.line}, but the buckets are ${formatSpan(step)} long`,
      );
    }
    if (apart > step) gaps.push({ from: previous.at + step, minutes: (apart - step) / MINUTE });
    const index = Math.floor((sample.at - first.at) / bucket);
    counts[index] = (counts[index] ?? 0) + sample.count;
    previous = sample;
  }
  return { start: first.at, bucket_min: bucket / MINUTE, counts, gaps };
}

function commonestStep(samples: readonly Sample[]): number {
  const seen = new Map<number, number>();
  samples.forEach(({ line, at }, index) => {
    const previous = samples[index - 1];
    if (!previous) return;
    if (at === previous.at) {
      throw new Error(
        `line ${line} has the same time as line ${previous.line}; give each bucket one row, in UTC if the clocks changed`,
      );
    }
    seen.set(at - previous.at, (seen.get(at - previous.at) ?? 0) + 1);
  });
  return [...seen].sort((a, b) => b[1] - a[1] || a[0] - b[0])[0]?.[0] ?? MINUTE;
}
