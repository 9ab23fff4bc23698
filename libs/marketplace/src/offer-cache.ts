import { DAY, MINUTE, rfc3339, type Instant, type Offer } from '@drover/fleet';
import { LRUCache } from 'lru-cache';
import { MarketplaceError, type Marketplace, type Terms } from './marketplace';
import { ANY_OFFER, searchMarket, type Preferences } from './market-search';

interface CachedOffers {
  offers: Offer[];
  searched_at: Instant;
}

interface Answer extends CachedOffers {
  rows: number;
  /** The ids that the answer before it had, and it has not. */
  lost: Set<number>;
}

const MAX_AGE = MINUTE;

/** Only rows that are returned count against the quota. vast.ai returns no more than the most. */
const ROWS_PER_SEARCH = { least: 48, most: 512 };

// vast.ai returns 20,000 rows a day. No day can use more than that day's rows and one burst's,
// which leaves room for quotes, restarts and the owner's own searches.
const ROWS_PER_DAY = 10_000;
const ROWS_IN_A_BURST = { to_look: 2000, to_launch: 4000 };
type Purpose = keyof typeof ROWS_IN_A_BURST;

/** Searches go on showing an offer for a while after it was rented. */
const HIDE_TAKEN_FOR = 10 * MINUTE;

/** Searches only when asked, and only when its last answer is too old. */
export class OfferCache {
  private readonly answers = new LRUCache<string, Answer>({ max: 32 });
  private readonly searches = new Map<string, Promise<CachedOffers>>();
  /** One search at a time, so that each knows how much of the allowance is left. */
  private latest: Promise<unknown> = Promise.resolve();
  private readonly takenAt = new LRUCache<number, Instant>({ max: 1000 });
  /** When the rows used so far will have been earned back. */
  private allowanceRestoredAt: Instant = -Infinity;
  private quotaSpent: MarketplaceError | null = null;

  constructor(
    private readonly marketplace: Pick<Marketplace, 'search'>,
    private readonly now: () => Instant,
  ) {}

  /**
   * With the allowance or the quota spent, the last answer stands however old it is: no launch is
   * priced from it. Any other failure is thrown, since unknown offers are not "no offers".
   */
  async offers(
    terms: Terms,
    preferences = ANY_OFFER,
    purpose: Purpose = 'to_look',
  ): Promise<CachedOffers> {
    return this.lessTaken(await this.answer(terms, preferences, purpose));
  }

  /** The offers whose prices are recent enough to launch on. It never searches. */
  fresh(terms: Terms): Offer[] {
    const last = this.answers.get(keyOf(terms));
    return last && this.isFresh(last) ? this.lessTaken(last).offers : [];
  }

  /** Whether a search has just found the offer to have left the market, or these terms. */
  hasLost(terms: Terms, offerId: number): boolean {
    const last = this.answers.get(keyOf(terms));
    return last !== undefined && this.isFresh(last) && last.lost.has(offerId);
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
    return this.now() - searched_at < MAX_AGE;
  }

  private async answer(
    terms: Terms,
    preferences: Preferences,
    purpose: Purpose,
  ): Promise<CachedOffers> {
    const key = keyOf(terms);
    const last = this.answers.get(key);
    if (last && this.isFresh(last)) return last;

    let search = this.searches.get(key);
    if (!search) {
      search = this.latest
        .then(() => this.refresh(key, terms, preferences, purpose))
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

  private async refresh(
    key: string,
    terms: Terms,
    preferences: Preferences,
    purpose: Purpose,
  ): Promise<Answer> {
    const searched_at = this.now();
    const { least, most } = ROWS_PER_SEARCH;
    // Half of the allowance stays for other filters. An answer gives way only to one as deep, or
    // frequent asking would leave nothing but the cheapest by the hour.
    const last = this.answers.get(key);
    const depth = Math.min(most, (last?.rows ?? 0) + 1);
    const limit = Math.min(
      most,
      Math.max(least, Math.floor(this.allowance(2 * depth, purpose) / 2)),
    );
    const found = await searchMarket(
      (...asked) => this.search(...asked, purpose),
      terms,
      limit,
      preferences,
    );
    const lost = new Set(last?.offers.map(({ id }) => id));
    for (const { id } of found.offers) lost.delete(id);
    const answer = { ...found, searched_at, lost };
    this.answers.set(key, answer);
    return answer;
  }

  private async search(terms: Terms, wanted: number, purpose: Purpose) {
    const now = this.now();
    if (now < (this.quotaSpent?.retry_at ?? -Infinity)) throw this.quotaSpent as Error;
    const limit = Math.min(wanted, this.allowance(ROWS_PER_SEARCH.least, purpose));
    try {
      const found = await this.marketplace.search(terms, limit);
      this.allowanceRestoredAt = Math.max(this.allowanceRestoredAt, now) + timeToEarn(found.rows);
      return { ...found, limit };
    } catch (error) {
      if (isQuotaError(error)) this.quotaSpent = error;
      throw error;
    }
  }

  /** The rows that may be used now. Throws if they are fewer than needed. */
  private allowance(needed: number, purpose: Purpose): number {
    const owed = Math.max(0, this.allowanceRestoredAt - this.now()) / timeToEarn(1);
    const left = Math.floor(ROWS_IN_A_BURST[purpose] - owed);
    if (left >= needed) return left;
    const allowedAt = this.allowanceRestoredAt - timeToEarn(ROWS_IN_A_BURST[purpose] - needed);
    const message = `Searches pause until ${rfc3339(allowedAt)}, to stay inside vast.ai's quota.`;
    throw new MarketplaceError('search_quota', message, allowedAt);
  }
}

const keyOf = ({ disk_gb, least_inet_down = 0, filter }: Terms): string =>
  `${disk_gb} ${least_inet_down} ${filter}`;

const timeToEarn = (rows: number): number => (rows * DAY) / ROWS_PER_DAY;

const isQuotaError = (error: unknown): error is MarketplaceError =>
  error instanceof MarketplaceError && error.kind === 'search_quota';
