import { LEAST_BID, MOST_BID, SECOND, startOfDay, type Instant } from '@drover/fleet';
import { matchesFilter, type OfferFilter } from '@drover/marketplace/language';
import { orderProblem, type Order } from '@drover/marketplace';
import type { Auction } from './auction';
import { chargeRows } from './charges';
import { RUNNING, STOPPED, type Contract, type Destroyer } from './contract';
import {
  isFailure,
  rateLimited,
  tooSoon,
  type CannedReply,
  type Failure,
  type Fault,
  type Faults,
  type Operation,
  type Quirk,
} from './faults';
import type { Machine } from './machine';
import { offerRow, type Row } from './rows';

/** What may be changed at any time. */
export interface Conditions {
  /** How long a new instance is missing from listings. */
  listing_lag_ms: number;
  /** Look-ups and destroys do not find one that is made now either, for that long. */
  denies_unlisted: boolean;
  /** How long a destroyed instance still shows, and bills. */
  destroy_lag_ms: number;
  /** A rented offer stays in searches, and a second create on it succeeds too. */
  offers_linger: boolean;
  search_rows_per_day: number;
  rate_limit: { calls: number; per_ms: number } | null;
  /** The least time between two calls of a kind. A quote counts as a search. */
  call_gaps_ms: Partial<Record<Operation, number>>;
  /** Otherwise a bid that an empty account has stopped stays so. Which is true is unconfirmed. */
  bids_resume_after_top_up: boolean;
  /** What a bid that has its GPUs again shows until its container runs. Unconfirmed too. */
  status_while_resuming: 'loading' | 'exited';
  /** How long it takes for usage to show in the charges. */
  charges_lag_ms: number;
  /** What the key may do beyond searching and renting. */
  scopes: ('billing_read' | 'user_read' | 'machine_read')[];
}

/** What the account's calls act on. */
interface Market {
  readonly conditions: Conditions;
  readonly faults: Faults;
  readonly auction: Auction;
  readonly rentals: Contract[];
  onOffer(now: Instant): Machine[];
  live(now: Instant): Contract[];
  find(now: Instant, id: number): Contract | null;
  rent(now: Instant, order: Order): Contract | null;
  changeBid(now: Instant, contract: Contract, bid: number): void;
  destroy(now: Instant, contract: Contract, by: Destroyer): void;
  creditAt(now: Instant): number;
}

interface CallRecord {
  at: Instant;
  operation: Operation;
  /** The offer or instance that it named. */
  id: number | null;
  /** What a create sent, whether or not it succeeded. */
  order?: Order;
  /** Injected, or earned: null if the call went well. */
  fault: Fault | null;
}

export interface Failed {
  failure: Failure | CannedReply;
}

export type Answer<T> = { value: T; quirk?: Quirk } | Failed;

export interface Search {
  filter: OfferFilter;
  disk_gb: number;
  limit: number;
  is_bid?: boolean;
}

export const DEFAULT_DISK_GB = 8;
const MAX_SEARCH_ROWS = 512;

/** The account's calls, the same over HTTP and in process: recorded, limited, and prone to faults. */
export class Account {
  /** The latest calls, oldest first. Over HTTP each page of a listing is one. */
  readonly calls: CallRecord[] = [];
  private readonly denied = new WeakSet<Contract>();
  private readonly quota = { day: 0, rows: 0 };
  private readonly window = { ends: -Infinity, calls: 0 };
  private readonly lastServed = new Map<Operation, Instant>();

  constructor(
    private readonly market: Market,
    private readonly history: number,
  ) {}

  callsTo(operation: Operation, id?: number): CallRecord[] {
    return this.calls.filter((call) => call.operation === operation && (id ?? call.id) === call.id);
  }

  search(now: Instant, { filter, disk_gb, limit, is_bid = false }: Search): Answer<Row[]> {
    // vast.ai takes a term on `rented`, and ignores it.
    const { rented, ...applied } = filter;
    const quoted = filter.ask_contract_id?.eq;
    const id = typeof quoted === 'number' ? quoted : null;
    return this.serve({ at: now, operation: id === null ? 'search' : 'quote', id }, (quirk) => {
      if (this.quota.day !== startOfDay(now))
        Object.assign(this.quota, { day: startOfDay(now), rows: 0 });
      if (this.quota.rows >= this.market.conditions.search_rows_per_day)
        return { failure: 'search_quota' };
      const ignoresFilter = quirk === 'filter_ignored';
      const rows = this.market
        .onOffer(now)
        .filter(({ offer_id }) => ignoresFilter || (id ?? offer_id) === offer_id)
        .map((machine) =>
          offerRow(machine, ignoresFilter ? DEFAULT_DISK_GB : disk_gb, now, {
            is_bid,
            min_bid: this.market.auction.floorInSearch(machine, now),
          }),
        )
        // A filter on `id` finds nothing on vast.ai either.
        .filter((row) => ignoresFilter || (!filter.id && matchesFilter(applied, row)))
        .sort((a, b) => Number(a.dph_total) - Number(b.dph_total))
        .slice(0, Math.min(limit, MAX_SEARCH_ROWS));
      this.quota.rows += rows.length;
      return { value: rows };
    });
  }

  create(now: Instant, order: Order): Answer<Contract> {
    return this.serve({ at: now, operation: 'create', id: order.offer_id, order }, (quirk) => {
      if (orderProblem(order)) return { failure: 'invalid_args' };
      if (this.market.creditAt(now) <= 0) return { failure: 'insufficient_credit' };
      const contract = this.market.rent(now, order);
      if (!contract) return { failure: 'offer_taken_400' };
      if (this.market.conditions.denies_unlisted) this.denied.add(contract);
      if (quirk === 'stopped_instance') contract.setStatus(now, STOPPED);
      return { value: contract, quirk: contract.isOutbid ? 'stopped_instance' : quirk };
    });
  }

  changeBid(now: Instant, id: number, bid: number): Answer<null> {
    return this.serve({ at: now, operation: 'change_bid', id }, () => {
      const contract = this.find(now, id);
      if (!contract) return { failure: 'no_such_instance' };
      const isInRange = bid >= LEAST_BID && bid <= MOST_BID.change;
      if (!isInRange || contract.bid === null) return { failure: 'invalid_args' };
      this.market.changeBid(now, contract, bid);
      return { value: null };
    });
  }

  list(now: Instant): Answer<{ shown: Contract[]; total: number }> {
    return this.serve({ at: now, operation: 'list', id: null }, (quirk) => {
      const listedUpTo = now - this.market.conditions.listing_lag_ms;
      const all = this.market.live(now).filter(({ rented_at }) => rented_at <= listedUpTo);
      const gappy = quirk === 'partial_listing' || quirk === 'short_listing';
      const shown = quirk === 'empty_listing' ? [] : gappy ? all.filter((_, i) => i % 2) : all;
      return { value: { shown, total: (quirk === 'short_listing' ? all : shown).length }, quirk };
    });
  }

  lookUp(now: Instant, id: number): Answer<Contract | null> {
    return this.serve({ at: now, operation: 'look_up', id }, (quirk) => ({
      value: this.find(now, id),
      quirk,
    }));
  }

  destroy(now: Instant, id: number, by: Destroyer = 'account'): Answer<null> {
    return this.serve({ at: now, operation: 'destroy', id }, (quirk) => {
      const contract = this.find(now, id);
      if (!contract) return { failure: 'not_found' };
      if (quirk !== 'ignored_destroy') this.market.destroy(now, contract, by);
      return { value: null };
    });
  }

  manage(
    now: Instant,
    id: number,
    change: { state?: 'running' | 'stopped'; label?: string },
  ): Answer<null> {
    return this.serve({ at: now, operation: 'manage', id }, () => {
      const contract = this.market.find(now, id);
      if (!contract) return { failure: 'no_such_instance' };
      contract.label = change.label ?? contract.label;
      contract.setStatus(
        now,
        change.state ? { running: RUNNING, stopped: STOPPED }[change.state] : {},
      );
      return { value: null };
    });
  }

  credit(now: Instant): Answer<number> {
    return this.serve({ at: now, operation: 'credit', id: null }, () =>
      this.market.conditions.scopes.includes('user_read')
        ? { value: this.market.creditAt(now) }
        : { failure: 'forbidden' },
    );
  }

  /** Of the days whose midnights are from `first` to `last`. */
  charges(now: Instant, first: Instant, last: Instant): Answer<Row[]> {
    return this.serve({ at: now, operation: 'charges', id: null }, () => {
      const { rentals, conditions } = this.market;
      if (!conditions.scopes.includes('billing_read')) return { failure: 'forbidden' };
      return { value: chargeRows(rentals, first, last, now - conditions.charges_lag_ms) };
    });
  }

  logs(now: Instant, id: number, lines: number): Answer<string> {
    return this.serve({ at: now, operation: 'logs', id }, () => {
      const contract = this.market.find(now, id);
      return contract
        ? { value: contract.log.slice(-lines).join('\n') }
        : { failure: 'invalid_id' };
    });
  }

  private find(now: Instant, id: number): Contract | null {
    const contract = this.market.find(now, id);
    if (!contract || !this.denied.has(contract)) return contract;
    return now - contract.rented_at < this.market.conditions.listing_lag_ms ? null : contract;
  }

  private serve<T>(
    call: Omit<CallRecord, 'fault'>,
    act: (quirk?: Quirk) => Answer<NoInfer<T>>,
  ): Answer<T> {
    const limited = this.overRateLimit(call.at) ?? this.withinGap(call.at, call.operation);
    const injected = limited
      ? { fault: limited, applied: false }
      : this.market.faults.take(call.operation);
    const fault = injected?.fault;
    let answer: Answer<T>;
    if (typeof fault === 'object' || (fault !== undefined && isFailure(fault))) {
      if (injected?.applied) act();
      answer = { failure: fault };
    } else {
      answer = act(fault);
    }
    if (this.history > 0) {
      const record = { ...call, fault: 'failure' in answer ? answer.failure : (fault ?? null) };
      if (this.calls.push(record) > this.history) this.calls.shift();
    }
    return answer;
  }

  private overRateLimit(now: Instant): Fault | null {
    const limit = this.market.conditions.rate_limit;
    if (!limit) return null;
    if (now >= this.window.ends) Object.assign(this.window, { ends: now + limit.per_ms, calls: 0 });
    if (++this.window.calls <= limit.calls) return null;
    return rateLimited((this.window.ends - now) / SECOND);
  }

  private withinGap(now: Instant, operation: Operation): Fault | null {
    const route = operation === 'quote' ? 'search' : operation;
    const gap = this.market.conditions.call_gaps_ms[route];
    if (gap && now < (this.lastServed.get(route) ?? -Infinity) + gap) return tooSoon(gap / SECOND);
    this.lastServed.set(route, now);
    return null;
  }
}
