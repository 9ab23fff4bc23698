import { HOUR, type Instant } from '@drover/fleet';
import type { Random } from '../random';

/** When proofs arrive, for ever: hours of heavy demand, then hours of next to none. */
export function* burstyArrivals(random: Random, start: Instant): Generator<Instant, never> {
  for (let from = start, burst = true; ; burst = !burst) {
    const until = from + (burst ? random.between(3, 5) : random.between(2.5, 4)) * HOUR;
    const gap = HOUR / (burst ? random.between(200, 320) : random.between(4, 15));
    for (let at = from + random.exponential(gap); at < until; at += random.exponential(gap))
      yield at;
    from = until;
  }
}
