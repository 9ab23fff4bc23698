import { SECOND } from '@drover/fleet';
import { LRUCache } from 'lru-cache';
import { tooMany } from '../http/failure';
import type { Rate } from '../limits';

/** Ten times the largest fleet that is planned for. One that is forgotten starts afresh. */
export const MOST_REMEMBERED = 20_000;

/** A token bucket for each key. One large expense may leave it in debt. */
export class Allowance {
  /** When each bucket will be full again. */
  private readonly fullAt = new LRUCache<string, number>({ max: MOST_REMEMBERED });

  constructor(
    private readonly rate: Rate,
    /** What there would be too much of: "requests from this worker". */
    private readonly what: string,
  ) {}

  /** How long it will be until something is left. Zero or less if something is now. */
  waitS(key: string): number {
    return this.refillMs(key) / SECOND - (this.rate.burst - 1) / this.rate.perSecond;
  }

  /** Throws 429 if nothing is left. */
  check(key: string): void {
    const { burst, perSecond } = this.rate;
    const waitS = this.waitS(key);
    if (waitS <= 0) return;
    const limit = `${burst} at once, then ${perSecond} a second`;
    throw tooMany(`Too many ${this.what}. The limit is ${limit}.`, waitS);
  }

  spend(key: string, amount = 1): void {
    this.fullAt.set(
      key,
      performance.now() + this.refillMs(key) + (amount / this.rate.perSecond) * SECOND,
    );
  }

  take(key: string): void {
    this.check(key);
    this.spend(key);
  }

  private refillMs(key: string): number {
    return Math.max(0, (this.fullAt.get(key) ?? 0) - performance.now());
  }
}
