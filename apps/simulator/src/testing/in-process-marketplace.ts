import { SECOND, type Charge, type Instant, type Quote, type Rental } from '@drover/fleet';
import {
  bidOutcome,
  chargesIn,
  createOutcome,
  MarketplaceError,
  offersIn,
  quoteIn,
  Reply,
  searchFilter,
  toRental,
  type BidOutcome,
  type CreateOutcome,
  type Marketplace,
  type Order,
  type SearchResult,
  type Terms,
} from '@drover/marketplace';
import type { Answer, Failed } from '../market/account';
import type { Contract, Status } from '../market/contract';
import { bodyText, isSilence, replyTo } from '../market/faults';
import type { Market } from '../market/market';
import { instanceRow } from '../market/rows';

/**
 * A market as the vast.ai client would report it, with no sockets and no timers, for simulations in
 * virtual time. It never waits: a hang fails at once, and so does a 429.
 */
export class InProcessMarketplace implements Marketplace {
  /** Listings are most of a long simulation's calls, so each status is parsed once. */
  private readonly parsed = new WeakMap<Contract, { status: Status; rental: Rental }>();

  constructor(
    private readonly market: Market,
    private readonly now: () => Instant,
  ) {}

  search(terms: Terms, limit = 64): Promise<SearchResult> {
    return promised(() => {
      const search = { filter: searchFilter(terms), disk_gb: terms.disk_gb, limit };
      const rows = this.valueOf(this.market.account.search(this.now(), search));
      return { offers: offersIn(rows, terms, this.now()), rows: rows.length };
    });
  }

  quote(offerId: number, terms: Terms): Promise<Quote> {
    const search = {
      filter: { ask_contract_id: { eq: offerId } },
      disk_gb: terms.disk_gb,
      limit: 64,
    };
    return promised(() =>
      quoteIn(
        this.valueOf(this.market.account.search(this.now(), search)),
        offerId,
        terms,
        this.now(),
      ),
    ).catch((error: unknown) => ({ status: 'unavailable', reason: (error as Error).message }));
  }

  readyToCreate(): Promise<void> {
    return Promise.resolve();
  }

  create(order: Order): Promise<CreateOutcome> {
    return promised((): CreateOutcome => {
      const answer = this.market.account.create(this.now(), order);
      if ('value' in answer) {
        const status = answer.quirk === 'stopped_instance' ? 'stopped' : 'created';
        return { status, vast_id: answer.value.id };
      }
      const reply = replyOf(answer);
      const { message: reason, retry_at } = this.errorOf(answer);
      if (reply?.asksToSlowDown && retry_at !== null)
        return { status: 'postponed', retry_at, reason };
      return reply ? createOutcome(reply) : { status: 'uncertain', reason };
    });
  }

  changeBid(vastId: number, bid: number): Promise<BidOutcome> {
    return promised((): BidOutcome => {
      const answer = this.market.account.changeBid(this.now(), vastId, bid);
      if ('value' in answer) return { status: 'placed' };
      const reply = replyOf(answer);
      if (!reply || reply.asksToSlowDown) throw this.errorOf(answer);
      return bidOutcome(reply, this.now());
    });
  }

  list(): Promise<Rental[]> {
    return promised(() => {
      const answer = this.market.account.list(this.now());
      const { shown, total } = this.valueOf(answer);
      if (shown.length < total || ('quirk' in answer && answer.quirk === 'endless_listing')) {
        throw new MarketplaceError('unreadable', "vast.ai's listing is not whole.");
      }
      return shown.map((contract) => this.rentalOf(contract));
    });
  }

  lookUp(vastId: number): Promise<Rental | null> {
    return promised(() => {
      const answer = this.market.account.lookUp(this.now(), vastId);
      const contract = failedWith(answer, 'no_such_instance') ? null : this.valueOf(answer);
      return contract && this.rentalOf(contract);
    });
  }

  destroy(vastId: number): Promise<void> {
    return promised(() => {
      const answer = this.market.account.destroy(this.now(), vastId);
      if (!failedWith(answer, 'not_found', 'no_such_instance')) this.valueOf(answer);
    });
  }

  credit(): Promise<number> {
    return promised(() => this.valueOf(this.market.account.credit(this.now())));
  }

  charges(day: Instant): Promise<Charge[]> {
    return promised(() =>
      chargesIn(this.valueOf(this.market.account.charges(this.now(), day, day))),
    );
  }

  containerLog(vastId: number, lines = 1000): Promise<string> {
    return promised(() => this.valueOf(this.market.account.logs(this.now(), vastId, lines)));
  }

  private rentalOf(contract: Contract): Rental {
    const status = contract.statusAt(this.now());
    const known = this.parsed.get(contract);
    const { auction } = this.market;
    const isSame =
      known?.status === status &&
      known.rental.dph_total === contract.dph_total &&
      known.rental.min_bid === auction.floorOf(contract.machine);
    if (isSame) return known.rental;
    const rental = toRental(instanceRow(contract, this.now(), auction)) as Rental;
    this.parsed.set(contract, { status, rental });
    return rental;
  }

  private valueOf<T>(answer: Answer<T>): T {
    if ('failure' in answer) throw this.errorOf(answer);
    return answer.value;
  }

  private errorOf(failed: Failed): MarketplaceError {
    const now = this.now();
    const reply = replyOf(failed);
    if (!reply) return new MarketplaceError('unavailable', 'vast.ai did not answer.');
    if (!reply.asksToSlowDown) return reply.toError('serve the call', now);
    const retryAt = now + (reply.requestedWait(now) ?? SECOND);
    return new MarketplaceError('rate_limited', 'vast.ai asks for fewer requests.', retryAt);
  }
}

/** Runs at once, and turns what is thrown into a rejection. */
const promised = <T>(work: () => T): Promise<T> => new Promise((resolve) => resolve(work()));

const failedWith = (answer: Answer<unknown>, ...failures: Failed['failure'][]): boolean =>
  'failure' in answer && failures.includes(answer.failure);

function replyOf({ failure }: Failed): Reply | null {
  if (isSilence(failure)) return null;
  const reply = replyTo(failure);
  return new Reply(reply.status, bodyText(reply), reply.headers?.['retry-after'] ?? null, []);
}
