import { DAY, MINUTE, rfc3339, type Instant, type Offer } from '@drover/fleet';
import { LRUCache } from 'lru-cache';
import type { Marketplace, Terms } from './marketplace';
import { MarketplaceError } from './marketplace-error';

export interface CachedOffers {
  offers: Offer[];
  searched_at: Instant;
}

export interface OfferCacheOptions {
  now: () => Instant;
  max_age_ms?: number;
}

const ROWS_PER_SEARCH = 48;

// vast.ai returns 20,000 rows a day. No day can use more than the sum of these two, which leaves
// room for quotes, restarts and the owner's own searches.
const ROWS_PER_DAY = 10_000;
const ROWS_IN_A_BURST = 2000;

/** Searches go on showing an offer for a while after it was rented. */
const HIDE_TAKEN_FOR = 10 * MINUTE;

/** Searches only when asked, and only when its last answer is too old. */
export class OfferCache {
  private readonly answers = new LRUCache<string, CachedOffers>({ max: 32 });
  private readonly searches = new Map<string, Promise<CachedOffers>>();
  private readonly takenAt = new LRUCache<number, Instant>({ max: 1000 });
  private readonly now: () => Instant;
  private readonly maxAge: number;
  /** When the rows used so far will have been earned back. */
  private rationRestoredAt: Instant = -Infinity;
  private quotaSpent: MarketplaceError | null = null;

  constructor(
    private readonly marketplace: Pick<Marketplace, 'search'>,
    options: OfferCacheOptions,
  ) {
    this.now = options.now;
    this.maxAge = options.max_age_ms ?? MINUTE;
  }

  /**
   * With the ration or the quota spent, the last answer stands however old it is: no launch is
   * priced from it. Any other failure is thrown, since unknown offers are not "no offers".
   */
  async offers(terms: Terms): Promise<CachedOffers> {
    return this.lessTaken(await this.answer(terms));
  }

  /** The offers whose prices are recent enough to launch on. It never searches. */
  fresh(terms: Terms): Offer[] {
    const last = this.answers.get(keyOf(terms));
    return last && this.isFresh(last) ? this.lessTaken(last).offers : [];
  }

  /** The offer was rented, by us or by someone else. */
  forget(offerId: number): void {
    this.takenAt.set(offerId, this.now());
  }

  private lessTaken({ offers, searched_at }: CachedOffers): CachedOffers {
    const isTaken = ({ id }: Offer) =>
      searched_at < (this.takenAt.get(id) ?? -Infinity) + HIDE_TAKEN_FOR;
    return { offers: offers.filter((offer) => !isTaken(offer)), searched_at };
  }

  private isFresh({ searched_at }: CachedOffers): boolean {
    return this.now() - searched_at < this.maxAge;
  }

  private async answer(terms: Terms): Promise<CachedOffers> {
    const key = keyOf(terms);
    const last = this.answers.get(key);
    if (last && this.isFresh(last)) return last;

    let search = this.searches.get(key);
    if (!search) {
      search = this.search(key, terms).finally(() => this.searches.delete(key));
      this.searches.set(key, search);
    }
    try {
      return await search;
    } catch (error) {
      if (last && isQuotaError(error)) return last;
      throw error;
    }
  }

  private async search(key: string, terms: Terms): Promise<CachedOffers> {
    const searched_at = this.now();
    if (searched_at < (this.quotaSpent?.retry_at ?? -Infinity)) throw this.quotaSpent as Error;

    // Rows are reserved first, so that searches in flight cannot overdraw the ration together.
    this.reserveRows(searched_at);
    let used = 0;
    try {
      const { offers, rows } = await this.marketplace.search(terms, ROWS_PER_SEARCH);
      used = rows;
      this.answers.set(key, { offers, searched_at });
      return { offers, searched_at };
    } catch (error) {
      if (isQuotaError(error)) this.quotaSpent = error;
      throw error;
    } finally {
      this.rationRestoredAt -= timeToEarn(ROWS_PER_SEARCH - used);
    }
  }

  private reserveRows(now: Instant): void {
    const restoredAt = Math.max(this.rationRestoredAt, now) + timeToEarn(ROWS_PER_SEARCH);
    const allowedAt = restoredAt - timeToEarn(ROWS_IN_A_BURST);
    if (allowedAt > now) {
      const message = `Searches pause until ${rfc3339(allowedAt)}, to stay inside vast.ai's quota.`;
      throw new MarketplaceError('search_quota', message, allowedAt);
    }
    this.rationRestoredAt = restoredAt;
  }
}

const keyOf = ({ disk_gb, filter }: Terms): string => `${disk_gb} ${filter}`;

const timeToEarn = (rows: number): number => (rows * DAY) / ROWS_PER_DAY;

const isQuotaError = (error: unknown): error is MarketplaceError =>
  error instanceof MarketplaceError && error.kind === 'search_quota';
