import { DAY, SECOND, startOfDay, type Instant } from '@drover/fleet';
import { retryAfter } from '@drover/outgoing';
import { MarketplaceError } from '../marketplace';
import { safeExcerpt } from './redact';
import { figure, isRow, type Row } from './row';

/** One HTTP reply of vast.ai's, whose errors come as JSON with any key absent, or as text. */
export class Reply {
  /** Empty unless the reply is a JSON object. */
  readonly body: Row;

  constructor(
    readonly status: number,
    readonly text: string,
    private readonly retryHeader: string | null,
    private readonly secrets: readonly string[],
  ) {
    this.body = parseObject(text);
  }

  get succeeded(): boolean {
    return this.status === 200 && this.body.success !== false && !this.body.error;
  }

  /** A bad key gives 401 or 404, so the status alone does not tell. */
  get rejectsKey(): boolean {
    return this.status === 401 || this.says(/auth_error|invalid user key/i);
  }

  get exceedsQuota(): boolean {
    return this.says(/search_quota_exceeded/);
  }

  get asksToSlowDown(): boolean {
    return this.status === 429 && !this.exceedsQuota;
  }

  says(pattern: RegExp): boolean {
    return !this.succeeded && pattern.test(this.complaint());
  }

  /** How long vast.ai asked us to wait, in milliseconds. */
  requestedWait(now: Instant): number | null {
    const wait = retryAfter(this.retryHeader, now) ?? (figure(this.body.retry_after) ?? 0) * SECOND;
    return wait > 0 ? Math.min(wait, DAY) : null;
  }

  describe(): string {
    const excerpt = safeExcerpt(this.complaint(), this.secrets);
    return excerpt ? `HTTP ${this.status}: ${excerpt}` : `HTTP ${this.status}`;
  }

  toError(action: string, now: Instant): MarketplaceError {
    const detail = `(${this.describe()})`;
    if (this.rejectsKey) {
      const message = `vast.ai rejected the API key ${detail}. Check VAST_API_KEY.`;
      return new MarketplaceError('key_rejected', message);
    }
    if (this.exceedsQuota) {
      const message = `vast.ai's search quota is spent until 00:00 UTC ${detail}.`;
      return new MarketplaceError('search_quota', message, startOfDay(now) + DAY);
    }
    if (this.succeeded) {
      return new MarketplaceError('unreadable', `vast.ai's reply cannot be read ${detail}.`);
    }
    const kind =
      this.status === 400 ? 'invalid' : this.status === 403 ? 'forbidden' : 'unavailable';
    return new MarketplaceError(kind, `vast.ai could not ${action} ${detail}.`);
  }

  /** Other JSON is never quoted: it may be an instance or the account, with their secrets. */
  private complaint(): string {
    const { error, msg, detail } = this.body;
    if (/^\s*[[{<]/.test(this.text)) {
      return [error, msg, detail].filter((part) => typeof part === 'string').join(': ');
    }
    return this.text;
  }
}

function parseObject(text: string): Row {
  try {
    const value: unknown = JSON.parse(text);
    return isRow(value) ? value : {};
  } catch {
    return {};
  }
}
