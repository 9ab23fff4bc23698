import { exponential, logNormal, seeded, type Random } from '../model/random';
import { perMinute } from '../model/scenario';

const BUCKETS_A_DAY = 288;

type Shape = (random: Random) => (bucket: number) => number;

/** Invented demand in five-minute buckets. */
export const SHAPES = {
  'random batches': (random) => () => (random() < 1 / 48 ? logNormal(random, 1) : 0),
  'on and off': (random) => {
    let level = 0;
    return () => {
      if (random() < (level ? 1 / 36 : 1 / 72)) level = level ? 0 : logNormal(random, 0.5);
      return level;
    };
  },
  drifting: (random) => {
    let level = 1;
    return () => (level = level ** 0.98 * logNormal(random, 0.2)) * exponential(random, 1);
  },
  'office hours': (random) => (bucket) => {
    const [hour, day] = [(bucket % BUCKETS_A_DAY) / 12, Math.floor(bucket / BUCKETS_A_DAY) % 7];
    return exponential(random, hour >= 9 && hour < 17 && day < 5 ? 1 : 0.05);
  },
  'heavy tail': (random) => () => (1 - random()) ** (-1 / 1.3) - 1,
  'a batch every 90 min': (random) => (bucket) => (bucket % 18 === 0 ? 1 + random() / 5 : 0),
  'a batch every 3 h': (random) => (bucket) => (bucket % 36 === 0 ? 1 + random() / 5 : 0),
} satisfies Record<string, Shape>;

export function synthetic(shape: keyof typeof SHAPES, days: number, seed = 1): Float64Array {
  const next = SHAPES[shape](seeded(seed));
  const counts = Array.from({ length: days * BUCKETS_A_DAY }, (_, bucket) => next(bucket));
  return perMinute(counts, 5, 300);
}
