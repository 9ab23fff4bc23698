import { rfc3339, formatSpan } from '@drover/fleet';
import { failureOfCall, send } from '@drover/outgoing';
import { MarketplaceError } from '../marketplace';
import { Pacer, type Priority } from './pacer';
import { safeExcerpt } from './redact';
import { Reply } from './reply';
import { isRow, text } from './row';

export interface Call {
  method: 'GET' | 'POST' | 'PUT' | 'DELETE';
  path: string;
  body?: object;
  /** What the body holds that an error must not repeat. */
  secrets?: readonly string[];
}

/** No connection was made, so the request cannot have had an effect. */
export class NeverSent extends MarketplaceError {}

/** The longest search is about 1.5 MB. Reading a reply holds up every service of the process. */
const MAX_REPLY_BYTES = 4 * 2 ** 20;

/** HTTP to vast.ai: authorised, paced, and bounded in time and size. */
export class Connection {
  readonly pacer = new Pacer();
  private readonly inFlight = new Set<AbortController>();
  private closed = false;

  constructor(
    private readonly baseUrl: string,
    private readonly key: string,
    private readonly timeout: number,
  ) {}

  /** For calls that are safe to repeat: waits out each 429, unless that would pass the deadline. */
  async sendPaced(call: Call, priority: Priority, deadline: number): Promise<Reply> {
    while (await this.pacer.turn(priority, deadline)) {
      const reply = await this.sendOnce(call);
      if (!reply.asksToSlowDown) return reply;
    }
    throw this.rateLimited();
  }

  async sendOnce({ method, path, body, secrets = [] }: Call): Promise<Reply> {
    const headers = {
      authorization: `Bearer ${this.key}`,
      accept: 'application/json',
      ...(body && { 'content-type': 'application/json' }),
    };
    const request = { method, headers, body: body && JSON.stringify(body) };
    const reply = await this.exchange(this.baseUrl + path, request, [this.key, ...secrets]);
    if (reply.asksToSlowDown) this.pacer.slowDown(reply.requestedWait(Date.now()));
    else this.pacer.noteAccepted();
    return reply;
  }

  /** Without the key: the address belongs to vast.ai's storage provider. */
  download(url: string): Promise<Reply> {
    return this.exchange(url, {}, [url]);
  }

  rateLimited(): MarketplaceError {
    const retryAt = Math.max(this.pacer.resumesAt, Date.now());
    const message = `vast.ai asks for fewer requests (HTTP 429) until ${rfc3339(retryAt)}.`;
    return new MarketplaceError('rate_limited', message, retryAt);
  }

  close(): void {
    this.closed = true;
    this.pacer.close();
    for (const request of this.inFlight) request.abort(new Error('Drover is stopping'));
  }

  private async exchange(url: string, init: RequestInit, secrets: string[]): Promise<Reply> {
    if (this.closed) throw new NeverSent('unavailable', 'Drover is stopping.');
    const request = new AbortController();
    const timedOut = () => request.abort(new Error(`timed out after ${formatSpan(this.timeout)}`));
    const timer = setTimeout(timedOut, this.timeout);
    this.inFlight.add(request);
    try {
      // Following a redirect would send a create a second time.
      const response = await send(url, { ...init, redirect: 'manual', signal: request.signal });
      const retryAfter = response.headers.get('retry-after');
      return new Reply(response.status, await readBounded(response), retryAfter, secrets);
    } catch (error) {
      throw networkError(error, secrets);
    } finally {
      clearTimeout(timer);
      this.inFlight.delete(request);
    }
  }
}

async function readBounded(response: Response): Promise<string> {
  const chunks: Uint8Array[] = [];
  let bytes = 0;
  for await (const chunk of (response.body ?? []) as AsyncIterable<Uint8Array>) {
    bytes += chunk.length;
    if (bytes > MAX_REPLY_BYTES) throw new Error('the reply is too large');
    chunks.push(chunk);
  }
  return Buffer.concat(chunks).toString();
}

function networkError(error: unknown, secrets: string[]): MarketplaceError {
  const { kind, problem } = failureOfCall(error);
  if (kind === 'untrusted' || kind === 'proxy')
    return new NeverSent('unavailable', `vast.ai ${problem}.`);
  const outer = isRow(error) ? error : {};
  const cause = isRow(outer.cause) ? outer.cause : outer;
  const code = text(cause.code) ?? '';
  const detail = safeExcerpt(text(cause.message, Infinity) ?? code, secrets);
  return kind === 'unreached'
    ? new NeverSent('unavailable', `vast.ai cannot be reached (${detail}).`)
    : new MarketplaceError('unavailable', `vast.ai did not answer (${detail}).`);
}
