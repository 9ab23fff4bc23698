import type { Instant } from '@drover/fleet';

type MarketplaceErrorKind =
  | 'key_rejected'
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
