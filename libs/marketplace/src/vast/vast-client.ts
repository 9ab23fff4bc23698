import {
  formatSpan,
  SECOND,
  type Charge,
  type Instant,
  type Quote,
  type Rental,
} from '@drover/fleet';
import { setTimeout as sleep } from 'node:timers/promises';
import {
  MarketplaceError,
  type BidOutcome,
  type CreateOutcome,
  type Marketplace,
  type Order,
  type SearchResult,
  type Terms,
} from '../marketplace';
import { CALL_GAPS, LISTING_PAGE_SIZE, orderProblem } from '../limits';
import { bidOutcome } from './bid-outcome';
import { chargesCall, chargesIn } from './charges';
import { Connection, NeverSent, type Call } from './connection';
import { createOutcome } from './create-outcome';
import { offersIn, quoteIn, searchFilter } from './offers';
import type { Priority } from './pacer';
import { redact } from './redact';
import type { Reply } from './reply';
import { secretsOf, toRental } from './rentals';
import { figure, isRow, real, text, type Row } from './row';

interface VastOptions {
  url: string;
  key: string;
  /** For a private image: `-u USER -p TOKEN REGISTRY`. */
  image_login?: string;
  /** Longest wait for one reply, and again for the end of a rate limit. 30 s unless given. */
  timeout_ms?: number;
}

const SEARCH_LIMIT = 64;
const MAX_PAGES = 400;
/** In one reply. It is the longest search, and twenty times a page. */
const MAX_ROWS = 512;
const TIMEOUTS_PER_LISTING = 4;
const LOG_POLL_GAP = 300;
const RECONNECT_AFTER = 5 * SECOND;

export class VastClient implements Marketplace {
  private readonly connection: Connection;
  private readonly timeout: number;
  private readonly login: string | undefined;
  private chargesAskedAt = -Infinity;

  constructor({ url, key, image_login, timeout_ms = 30 * SECOND }: VastOptions) {
    this.login = image_login;
    this.timeout = timeout_ms;
    this.connection = new Connection(url.replace(/\/+$/, ''), key.trim(), timeout_ms);
  }

  async search(terms: Terms, limit = SEARCH_LIMIT): Promise<SearchResult> {
    const rows = await this.offerRows(searchFilter(terms), terms.disk_gb, limit, 'read');
    return { offers: offersIn(rows, terms, Date.now()), rows: rows.length };
  }

  async quote(offerId: number, terms: Terms): Promise<Quote> {
    try {
      // A search by `id` finds nothing, whatever the offer.
      const filter = { ask_contract_id: { eq: offerId }, rentable: { eq: true } };
      const rows = await this.offerRows(filter, terms.disk_gb, SEARCH_LIMIT, 'create');
      return quoteIn(rows, offerId, terms, Date.now());
    } catch (error) {
      return { status: 'unavailable', reason: (error as Error).message };
    }
  }

  async readyToCreate(): Promise<void> {
    await this.connection.pacer.turn('create');
  }

  async create(order: Order): Promise<CreateOutcome> {
    const problem = orderProblem(order);
    if (problem) return { status: 'refused', cause: 'invalid', reason: `Not sent: ${problem}.` };
    if (this.connection.pacer.paused) return postponed(this.connection.rateLimited());
    try {
      const reply = await this.connection.sendOnce(createCall(order, this.login));
      return reply.asksToSlowDown && !reply.body.new_contract
        ? postponed(this.connection.rateLimited())
        : createOutcome(reply);
    } catch (error) {
      if (error instanceof NeverSent) return postponed(error);
      return { status: 'uncertain', reason: (error as Error).message };
    }
  }

  /** Sent once: a quick repeat would only come within the gap that vast.ai wants between two. */
  async changeBid(vastId: number, bid: number): Promise<BidOutcome> {
    const { connection } = this;
    const isTurn = await connection.pacer.turn('create', performance.now() + this.timeout);
    if (!isTurn) throw connection.rateLimited();
    const path = `/api/v0/instances/bid_price/${vastId}/`;
    const body = { client_id: 'me', price: bid };
    const reply = await connection.sendOnce({ method: 'PUT', path, body });
    if (reply.asksToSlowDown) throw connection.rateLimited();
    return bidOutcome(reply, Date.now());
  }

  async list(): Promise<Rental[]> {
    const allowed = TIMEOUTS_PER_LISTING * this.timeout;
    const deadline = performance.now() + allowed;
    const rentals = new Map<number, Rental>();
    const tokens = new Set<string>();
    let token: string | null = null;
    for (;;) {
      const page: Row = await this.ask('list the instances', pageCall(token), 'read', deadline);
      if (!Array.isArray(page.instances)) throw unreadable('listing has no "instances"');
      if (page.instances.length > MAX_ROWS || rentals.size >= MAX_PAGES * LISTING_PAGE_SIZE) {
        throw unreadable('listing has more instances than can be real');
      }
      for (const rental of page.instances.map(toRental)) {
        if (!rental) throw unreadable('listing has an instance without an id');
        rentals.set(rental.vast_id, rental);
      }
      token = text(page.next_token, Infinity);
      if (token === null) {
        if (page.next_token) throw unreadable('listing has a "next_token" that is not text');
        const total = figure(page.total_instances) ?? 0;
        if (rentals.size >= total) return [...rentals.values()];
        throw unreadable(`listing ended after ${rentals.size} of ${total} instances`);
      }
      if (tokens.has(token) || tokens.size >= MAX_PAGES) throw unreadable('listing never ends');
      if (performance.now() > deadline) {
        throw new MarketplaceError(
          'unavailable',
          `vast.ai's listing took over ${formatSpan(allowed)}.`,
        );
      }
      tokens.add(token);
    }
  }

  async lookUp(vastId: number): Promise<Rental | null> {
    return toRental(await this.instanceRow(vastId));
  }

  async destroy(vastId: number): Promise<void> {
    const reply = await this.send({ method: 'DELETE', path: instancePath(vastId) }, 'destroy');
    const alreadyGone =
      saysGone(reply) || (reply.status === 404 && reply.body.error === 'not_found');
    if (alreadyGone || (reply.succeeded && reply.body.success === true)) return;
    throw reply.toError(`destroy instance ${vastId}`, Date.now());
  }

  async credit(): Promise<number> {
    const call: Call = { method: 'GET', path: '/api/v0/users/current/' };
    const account = await this.ask('show the account', call, 'read');
    const [credit, balance] = [real.credit(account.credit), real.credit(account.balance)];
    if (credit === null && (balance === null || figure(account.credit) !== null)) {
      throw unreadable('account has no real "credit"');
    }
    return (credit ?? 0) + (balance ?? 0);
  }

  async charges(day: Instant): Promise<Charge[]> {
    const rows: unknown[] = [];
    const tokens = new Set<string | null>();
    for (let token: string | null = null; !tokens.has(token) && tokens.size < MAX_PAGES;) {
      tokens.add(token);
      const page = await this.chargesPage(day, token);
      if (!Array.isArray(page.results) || page.results.length > MAX_ROWS)
        throw unreadable('charges have no real "results"');
      rows.push(...(page.results as unknown[]));
      token = text(page.next_token, Infinity);
      if (token === null) return chargesIn(rows);
    }
    throw unreadable('charges never end');
  }

  /** By a call that reads what Drover never needs. vast.ai does not say what a key may do. */
  async keyIsTooWide(): Promise<boolean> {
    return (await this.send({ method: 'GET', path: '/api/v0/machines/' }, 'read')).succeeded;
  }

  async containerLog(vastId: number, lines = 1000): Promise<string> {
    const action = `fetch the log of instance ${vastId}`;
    const secrets = secretsOf((await this.instanceRow(vastId)) ?? {});
    const path = `/api/v0/instances/request_logs/${vastId}/`;
    const call: Call = { method: 'PUT', path, body: { tail: String(lines) } };
    const url = text((await this.ask(action, call, 'read')).result_url, Infinity);
    if (!url) throw unreadable('reply has no "result_url"');

    // The host uploads the log in its own time.
    for (const deadline = performance.now() + this.timeout / 3; performance.now() < deadline;) {
      const reply = await this.connection.download(url);
      if (reply.status === 200) return redact(reply.text, secrets);
      await sleep(LOG_POLL_GAP);
    }
    throw new MarketplaceError('unavailable', `vast.ai could not ${action}: its host sent none.`);
  }

  /** Ends every wait and request. A create in flight becomes uncertain. */
  close(): void {
    this.connection.close();
  }

  private async offerRows(filter: object, diskGb: number, limit: number, priority: Priority) {
    // Only an on-demand search gives both the price and the floor for bids.
    const order = [['dph_total', 'asc']];
    const body = { ...filter, type: 'on-demand', order, limit, allocated_storage: diskGb };
    const call: Call = { method: 'POST', path: '/api/v0/bundles/', body };
    const { offers } = await this.ask('search the offers', call, priority);
    if (!Array.isArray(offers)) throw unreadable('search has no "offers"');
    return offers.slice(0, MAX_ROWS) as unknown[];
  }

  /** A 429 would hold up every other call, destroys included. */
  private async chargesPage(day: Instant, token: string | null): Promise<Row> {
    await sleep(Math.max(0, this.chargesAskedAt + CALL_GAPS.charges - performance.now()));
    return this.ask('show the charges', chargesCall(day, token), 'read').finally(
      () => (this.chargesAskedAt = performance.now()),
    );
  }

  private async instanceRow(vastId: number): Promise<Row | null> {
    const call: Call = { method: 'GET', path: `${instancePath(vastId)}?owner=me` };
    const reply = await this.send(call, 'look_up');
    if (saysGone(reply)) return null;
    if (!reply.succeeded) throw reply.toError(`show instance ${vastId}`, Date.now());
    if (reply.body.instances === null) return null;
    const [row] = [reply.body.instances].flat();
    if (isRow(row) && figure(row.id) === vastId) return row;
    throw unreadable(`reply does not say whether instance ${vastId} exists`);
  }

  private async ask(action: string, call: Call, priority: Priority, deadline?: number) {
    const reply = await this.send(call, priority, deadline);
    if (!reply.succeeded) throw reply.toError(action, Date.now());
    return reply.body;
  }

  private send(call: Call, priority: Priority, deadline = performance.now() + this.timeout) {
    return this.connection.sendPaced(call, priority, deadline);
  }
}

const instancePath = (vastId: number): string => `/api/v0/instances/${vastId}/`;

const saysGone = (reply: Reply): boolean => reply.body.error === 'no_such_instance';

const unreadable = (what: string) => new MarketplaceError('unreadable', `vast.ai's ${what}.`);

const postponed = ({ retry_at, message }: MarketplaceError): CreateOutcome => ({
  status: 'postponed',
  retry_at: retry_at ?? Date.now() + RECONNECT_AFTER,
  reason: message,
});

function createCall(
  { offer_id, bid, image, disk_gb, label, env, onstart }: Order,
  image_login?: string,
): Call {
  const container = { image, disk: disk_gb, label, env, onstart, runtype: 'ssh_direct' };
  return {
    method: 'PUT',
    path: `/api/v0/asks/${offer_id}/`,
    body: { client_id: 'me', ...container, price: bid, image_login, cancel_unavail: true },
    secrets: [onstart, ...Object.values(env), ...(image_login?.match(/(?<=-p +)\S+/) ?? [])],
  };
}

/** In the order of ids, so that instances that come and go do not shift the pages. */
function pageCall(token: string | null): Call {
  const query = new URLSearchParams({
    limit: String(LISTING_PAGE_SIZE),
    order_by: JSON.stringify([{ col: 'id', dir: 'asc' }]),
    ...(token !== null && { after_token: token }),
  });
  return { method: 'GET', path: `/api/v1/instances/?${query.toString()}` };
}
