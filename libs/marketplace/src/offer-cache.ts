import { DAY, MINUTE, rfc3339, type Instant, type Offer } from '@drover/fleet';
import { LRUCache } from 'lru-cache';
import type { Marketplace, Terms } from './marketplace';
import { MarketplaceError } from './marketplace-error';
import { ANY_OFFER, survey, type Wishes } from './survey';

export interface CachedOffers {
  offers: Offer[];
  searched_at: Instant;
}

type Answer = CachedOffers & { rows: number };

export interface OfferCacheOptions {
  now: () => Instant;
  max_age_ms?: number;
}

/** Only rows that are returned count against the quota. vast.ai returns no more than the most. */
const ROWS_PER_SEARCH = { least: 48, most: 512 };

// vast.ai returns 20,000 rows a day. No day can use more than the sum of these two, which leaves
// room for quotes, restarts and the owner's own searches.
const ROWS_PER_DAY = 10_000;
const ROWS_IN_A_BURST = 2000;

/** Searches go on showing an offer for a while after it was rented. */
const HIDE_TAKEN_FOR = 10 * MINUTE;

/** Searches only when asked, and only when its last answer is too old. */
export class OfferCache {
  private readonly answers = new LRUCache<string, Answer>({ max: 32 });
  private readonly searches = new Map<string, Promise<CachedOffers>>();
  /** One search at a time, so that each knows how much of the ration is left. */
  private latest: Promise<unknown> = Promise.resolve();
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
  async offers(terms: Terms, wishes = ANY_OFFER): Promise<CachedOffers> {
    return this.lessTaken(await this.answer(terms, wishes));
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

  private async answer(terms: Terms, wishes: Wishes): Promise<CachedOffers> {
    const key = keyOf(terms);
    const last = this.answers.get(key);
    if (last && this.isFresh(last)) return last;

    let search = this.searches.get(key);
    if (!search) {
      search = this.latest
        .then(() => this.refresh(key, terms, wishes))
        .finally(() => this.searches.delete(key));
      this.latest = search.catch(() => undefined);
      this.searches.set(key, search);
    }
    try {
      return await search;
    } catch (error) {
      if (last && isQuotaError(error)) return last;
      throw error;
    }
  }

  private async refresh(key: string, terms: Terms, wishes: Wishes): Promise<Answer> {
    const searched_at = this.now();
    const { least, most } = ROWS_PER_SEARCH;
    // Half of the ration stays for other filters. An answer gives way only to one as deep, or
    // frequent asking would leave nothing but the cheapest by the hour.
    const depth = Math.min(most, (this.answers.get(key)?.rows ?? 0) + 1);
    const limit = Math.min(most, Math.max(least, Math.floor(this.ration(2 * depth) / 2)));
    const found = await survey((...asked) => this.search(...asked), terms, limit, wishes);
    const answer = { ...found, searched_at };
    this.answers.set(key, answer);
    return answer;
  }

  private async search(terms: Terms, wanted: number) {
    const now = this.now();
    if (now < (this.quotaSpent?.retry_at ?? -Infinity)) throw this.quotaSpent as Error;
    const limit = Math.min(wanted, this.ration(ROWS_PER_SEARCH.least));
    try {
      const found = await this.marketplace.search(terms, limit);
      this.rationRestoredAt = Math.max(this.rationRestoredAt, now) + timeToEarn(found.rows);
      return { ...found, limit };
    } catch (error) {
      if (isQuotaError(error)) this.quotaSpent = error;
      throw error;
    }
  }

  /** The rows that may be used now. Throws if they are fewer than needed. */
  private ration(needed: number): number {
    const owed = Math.max(0, this.rationRestoredAt - this.now()) / timeToEarn(1);
    const left = Math.floor(ROWS_IN_A_BURST - owed);
    if (left >= needed) return left;
    const allowedAt = this.rationRestoredAt - timeToEarn(ROWS_IN_A_BURST - needed);
    const message = `Searches pause until ${rfc3339(allowedAt)}, to stay inside vast.ai's quota.`;
    throw new MarketplaceError('search_quota', message, allowedAt);
  }
}

const keyOf = ({ disk_gb, least_inet_down = 0, filter }: Terms): string =>
  `${disk_gb} ${least_inet_down} ${filter}`;

const timeToEarn = (rows: number): number => (rows * DAY) / ROWS_PER_DAY;

const isQuotaError = (error: unknown): error is MarketplaceError =>
  error instanceof MarketplaceError && error.kind === 'search_quota';
