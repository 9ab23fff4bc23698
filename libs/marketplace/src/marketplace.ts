import type { Charge, Instant, Offer, Quote, Rental } from '@drover/fleet';

/** What the operator is willing to rent. */
export interface Terms {
  /** In vast.ai's filter language. */
  filter: string;
  /** Prices include this much disk, and offers with less do not qualify. */
  disk_gb: number;
  /** Offers that download more slowly, in Mbit/s, do not qualify. */
  least_inet_down?: number;
  /** What a further search of the same market leaves out. */
  except?: { machine_id: number[]; gpu_name: string[] };
}

export interface SearchResult {
  /** Cheapest first. */
  offers: Offer[];
  /** Rows that counted against the daily quota, including those dropped as unfit. */
  rows: number;
}

export interface Order {
  offer_id: number;
  /** Dollars per hour for the GPUs. Without it, the rental is on demand. */
  bid?: number;
  image: string;
  disk_gb: number;
  label: string;
  env: Readonly<Record<string, string>>;
  onstart: string;
}

export type RefusalCause = 'offer_gone' | 'no_credit' | 'key_rejected' | 'invalid';

export type CreateOutcome =
  | { status: 'created'; vast_id: number }
  /** The create failed or its bid was too low, yet it left a stopped instance that bills for disk. */
  | { status: 'stopped'; vast_id: number }
  /** Nothing was made, and the same order would fail again. */
  | { status: 'refused'; cause: RefusalCause; reason: string }
  /** Nothing was made, and the order may be sent again. */
  | { status: 'postponed'; retry_at: Instant; reason: string }
  /** An instance may exist. Look for its label, and never send the order again. */
  | { status: 'uncertain'; reason: string };

export type BidOutcome = { status: 'placed' } | { status: 'refused'; reason: string };

/** Where GPUs are rented. Unless it says otherwise, a method fails with a `MarketplaceError`. */
export interface Marketplace {
  search(terms: Terms, limit?: number): Promise<SearchResult>;
  /** One offer's price right now, whether or not it meets the terms. Never throws. */
  quote(offerId: number, terms: Terms): Promise<Quote>;
  /** Resolves when a create would be sent at once. Never throws. */
  readyToCreate(): Promise<void>;
  /** Sends the order at most once. Never throws. */
  create(order: Order): Promise<CreateOutcome>;
  /** For a running or a stopped bid. After an error it may have taken effect, and can be repeated. */
  changeBid(vastId: number, bid: number): Promise<BidOutcome>;
  /** Every instance of the account, or an error. A listing may lag behind a create. */
  list(): Promise<Rental[]>;
  /** Null only when the marketplace clearly says that the instance is gone. */
  lookUp(vastId: number): Promise<Rental | null>;
  /** Resolves if the call was accepted or the instance is already gone. `lookUp` confirms it. */
  destroy(vastId: number): Promise<void>;
  /** Dollars left in the account. */
  credit(): Promise<number>;
  /** The whole account's charges so far, for the UTC day that begins then. */
  charges(day: Instant): Promise<Charge[]>;
  /** The end of the container's output: untrusted text. */
  containerLog(vastId: number, lines?: number): Promise<string>;
}

type MarketplaceErrorKind =
  | 'key_rejected'
  /** The key may not make this call. */
  | 'forbidden'
  | 'rate_limited'
  | 'search_quota'
  /** No reply in time, a broken connection, or a reply that reports a failure. */
  | 'unavailable'
  /** A reply that claims success and does not hold the answer. */
  | 'unreadable'
  /** The request itself is at fault. */
  | 'invalid';

/** Its message holds no secret, so it can go into events, alerts and logs. */
export class MarketplaceError extends Error {
  override readonly name = 'MarketplaceError';

  constructor(
    readonly kind: MarketplaceErrorKind,
    message: string,
    /** Known for `rate_limited` and `search_quota`. */
    readonly retry_at: Instant | null = null,
  ) {
    super(message);
  }
}
