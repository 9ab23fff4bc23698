export interface CannedReply {
  status: number;
  /** A string is sent as it is, anything else as JSON. */
  body: unknown;
  headers?: Record<string, string>;
}

/** The connection is cut; nothing ever comes; a reply begins and never ends. */
const SILENCES = ['drop', 'hang', 'endless_reply'] as const;
type Silence = (typeof SILENCES)[number];

const TOO_FREQUENT = 'API requests too frequent';

const error = (status: number, error: string, msg: string): CannedReply => ({
  status,
  body: { success: false, error, msg },
});

export const rateLimited = (seconds: number): CannedReply => ({
  status: 429,
  headers: { 'retry-after': String(seconds) },
  body: {
    error: 'HTTPTooManyRequests',
    msg: TOO_FREQUENT,
    retry_after: seconds,
    limit: 5,
    remaining: 0,
  },
});

/** For a call that came too soon after the last of its kind. It does not say how long to wait. */
export const tooSoon = (gapSeconds: number): CannedReply => ({
  status: 429,
  body: { detail: `${TOO_FREQUENT} endpoint threshold=${gapSeconds.toFixed(1)}` },
});

const OFFER_TAKEN = 'error 404/3603: no_such_ask  Instance type is not available.';

const REPLIES = {
  rate_limited: rateLimited(1),
  rate_limited_text: { status: 429, body: TOO_FREQUENT },
  rate_limited_detail: tooSoon(1),
  rate_limited_msg: { status: 429, body: { msg: TOO_FREQUENT } },
  search_quota: error(429, 'search_quota_exceeded', 'Daily search quota exceeded'),
  bad_key_401: error(401, 'auth_error', 'Invalid user key'),
  bad_key_404: error(404, 'auth_error', 'Invalid user key'),
  forbidden: error(403, 'forbidden', 'This key may not do that'),
  session_expired: {
    status: 404,
    body: { success: false, msg: 'Session expired. Please log in.' },
  },
  bare_404: { status: 404, body: 'Not Found' },
  deprecated: error(410, 'deprecated_endpoint', 'This endpoint is no longer served'),
  server_error: error(500, 'server_error', 'Something went wrong'),
  bad_gateway: { status: 502, body: '<html><body><h1>502 Bad Gateway</h1></body></html>' },
  unsuccessful: { status: 200, body: { success: false } },
  empty_reply: { status: 200, body: {} },
  garbled: { status: 200, body: '{"success": true, "instan' },
  invalid_args: error(400, 'invalid_args', 'Invalid arguments'),
  invalid_price: error(400, 'invalid_price', 'Invalid price'),
  no_ssh_key: error(400, 'no_ssh_key_for_vm', 'A VM needs an SSH key'),
  insufficient_credit: error(400, 'insufficient_credit', 'Your account lacks credit'),
  spend_rate_limit: error(400, 'spend_rate_limit', 'Spending limit reached'),
  offer_taken_400: error(400, 'invalid_args', OFFER_TAKEN),
  offer_taken_404: error(404, 'invalid_args', OFFER_TAKEN),
  offer_taken_410: error(410, 'no_such_ask', 'Instance type is no longer available'),
  not_found: error(404, 'not_found', 'Instance not found'),
  no_such_instance: error(404, 'no_such_instance', 'No such instance'),
  invalid_id: error(404, 'invalid_id', 'Invalid instance id'),
} satisfies Record<string, CannedReply>;

/** A named way in which a call fails. */
export type Failure = keyof typeof REPLIES | Silence;

export const FAILURES = [...Object.keys(REPLIES), ...SILENCES] as Failure[];

export const isFailure = (name: string): name is Failure => FAILURES.includes(name as Failure);

export const isSilence = (failure: unknown): failure is Silence =>
  SILENCES.includes(failure as Silence);

export const replyTo = (failure: Exclude<Failure, Silence> | CannedReply): CannedReply =>
  typeof failure === 'string' ? REPLIES[failure] : failure;

export const bodyText = ({ body }: CannedReply): string =>
  typeof body === 'string' ? body : JSON.stringify(body);

export type Operation =
  | 'search'
  | 'quote'
  | 'create'
  | 'change_bid'
  | 'list'
  | 'look_up'
  | 'destroy'
  | 'manage'
  | 'credit'
  | 'charges'
  | 'logs';

/** Ways in which a call succeeds and still misleads. */
export type Quirk =
  /** search: every offer comes back, priced for the default disk. */
  | 'filter_ignored'
  /** create: `{success: false, new_contract}`, and a stopped instance exists. */
  | 'stopped_instance'
  /** list: no instances, and totals that agree. */
  | 'empty_listing'
  /** list: every second instance is missing, and the totals agree. */
  | 'partial_listing'
  /** list: the same, but the totals give it away. */
  | 'short_listing'
  /** list: each page names a next one. */
  | 'endless_listing'
  /** look_up: the instance comes in an array. */
  | 'array_reply'
  /** destroy: `{success: true}`, and nothing happens. */
  | 'ignored_destroy';

export type Fault = Failure | Quirk | CannedReply;

interface FaultOptions {
  /** Calls to let through first. */
  skip?: number;
  /** The call has its effect, and only the reply goes wrong. */
  applied?: boolean;
}

interface Injection extends Required<FaultOptions> {
  operation: Operation | 'any';
  fault: Fault;
  times: number;
}

/** Faults waiting for calls. Each call meets at most one: the earliest injected that fits it. */
export class Faults {
  private readonly pending = new Set<Injection>();

  /** For the next call, or the next `times` calls. */
  next(
    operation: Operation | 'any',
    fault: Fault,
    options: FaultOptions & { times?: number } = {},
  ): this {
    this.pending.add({ operation, fault, times: 1, skip: 0, applied: false, ...options });
    return this;
  }

  /** Until the function that it returns is called. */
  always(operation: Operation | 'any', fault: Fault, options: FaultOptions = {}): () => void {
    const injection = { operation, fault, times: Infinity, skip: 0, applied: false, ...options };
    this.pending.add(injection);
    return () => void this.pending.delete(injection);
  }

  liftAll(): void {
    this.pending.clear();
  }

  take(operation: Operation): Injection | null {
    for (const injection of this.pending) {
      if (injection.operation !== operation && injection.operation !== 'any') continue;
      if (injection.skip-- > 0) continue;
      if (--injection.times <= 0) this.pending.delete(injection);
      return injection;
    }
    return null;
  }
}
