import { HOUR, MINUTE, type Instant } from '@drover/fleet';
import type { Random } from '../random';

/** When proofs arrive, for ever: minutes of heavy demand, then minutes of next to none. */
export function* burstyArrivals(random: Random, start: Instant): Generator<Instant, never> {
  for (let from = start, burst = true; ; burst = !burst) {
    const until = from + (burst ? random.between(3, 5) : random.between(2.5, 4)) * MINUTE;
    const gap = HOUR / (burst ? random.between(800, 1200) : random.between(15, 60));
    for (let at = from + random.exponential(gap); at < until; at += random.exponential(gap))
      yield at;
    from = until;
  }
}
