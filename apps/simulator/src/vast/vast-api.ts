import { SECOND, type Instant } from '@drover/fleet';
import { matchesFilter } from '@drover/marketplace/language';
import { LRUCache } from 'lru-cache';
import { z } from 'zod';
import { DEFAULT_DISK_GB, type Answer } from '../market/account';
import type { CannedReply, Failure, Quirk } from '../market/faults';
import type { Market } from '../market/market';
import { instanceRow } from '../market/rows';

const scalar = z.union([z.string(), z.number(), z.boolean(), z.null()]);
const operator = z.enum(['eq', 'neq', 'gt', 'gte', 'lt', 'lte', 'in', 'notin']);

const Filter = z.record(z.string(), z.partialRecord(operator, scalar.or(z.array(scalar))));

/** What is not one of these keys is a condition on a field. */
const SearchBody = z.looseObject({
  type: z.enum(['on-demand', 'ondemand', 'bid', 'reserved']).optional(),
  order: z.array(z.tuple([z.string(), z.enum(['asc', 'desc'])])).optional(),
  limit: z.number().int().positive().default(64),
  allocated_storage: z.number().positive().default(DEFAULT_DISK_GB),
});

const CreateBody = z.object({
  image: z.string(),
  disk: z.number().default(DEFAULT_DISK_GB),
  label: z.string().default(''),
  env: z.record(z.string(), z.string()).default({}),
  onstart: z.string().default(''),
  image_login: z.string().optional(),
  price: z.number().nullish(),
});

const BidBody = z.object({ price: z.number() });

const ListQuery = z.object({
  limit: z.coerce.number().int().positive().default(25),
  after_token: z
    .string()
    .regex(/^after-\d+$/)
    .default('after-0'),
  select_filters: z
    .string()
    .default('{}')
    .transform((text): unknown => JSON.parse(text))
    .pipe(Filter.refine((filter) => !filter.dph_total)),
});

const ChargesQuery = ListQuery.extend({
  limit: z.coerce.number().int().positive().max(500).default(100),
  select_filters: z
    .string()
    .transform((text): unknown => JSON.parse(text))
    .pipe(z.object({ day: z.object({ gte: z.number(), lte: z.number() }) })),
});

const ManageBody = z.object({
  state: z.enum(['running', 'stopped']).optional(),
  label: z.string().optional(),
});

const LogsBody = z.object({ tail: z.coerce.number().int().positive().default(1000) });

export interface Request {
  method: string;
  url: URL;
  /** The bearer token. */
  key: string | null;
  body: unknown;
}

type Response = CannedReply | Failure;

const PAGE_SIZE = 25;

/** vast.ai's routes and reply shapes, over a market. A malformed request throws. */
export class VastApi {
  private readonly uploads = new LRUCache<number, { text: string; polls: number }>({ max: 100 });
  private lastUpload = 0;

  constructor(
    private readonly market: Market,
    private readonly key: string,
  ) {}

  respond(now: Instant, { method, url, key, body }: Request): Response {
    const { account, auction } = this.market;
    const id = Number(/\/(\d+)\/?$/.exec(url.pathname)?.[1]);
    const route = `${method} ${url.pathname.replace(/\/\d+(?=\/?$)/, '/:id')}`;
    const success = () => ({ success: true });

    if (route === 'GET /uploads/:id') return this.download(id, key);
    if (key !== this.key) {
      const own = this.market.live(now).find(({ container_key }) => container_key === key);
      if (!own) return 'bad_key_404';
      if (own.id !== id || route !== 'DELETE /api/v0/instances/:id/') return 'forbidden';
      return shape(account.destroy(now, id, 'container'), success);
    }

    switch (route) {
      case 'POST /api/v0/bundles/':
        return this.search(now, body);
      case 'PUT /api/v0/asks/:id/':
        return this.create(now, id, body);
      case 'GET /api/v1/instances/':
        return this.list(now, url.searchParams);
      case 'GET /api/v0/instances/':
        return 'deprecated';
      case 'GET /api/v0/instances/:id/':
        return shape(account.lookUp(now, id), (contract, quirk) => {
          const row = contract && instanceRow(contract, now, auction);
          return { instances: row && quirk === 'array_reply' ? [row] : row };
        });
      case 'DELETE /api/v0/instances/:id/':
        return shape(account.destroy(now, id), success);
      case 'PUT /api/v0/instances/:id/':
        return shape(account.manage(now, id, ManageBody.parse(body)), success);
      case 'PUT /api/v0/instances/bid_price/:id/':
        return shape(account.changeBid(now, id, BidBody.parse(body).price), success);
      case 'PUT /api/v0/instances/request_logs/:id/':
        return shape(account.logs(now, id, LogsBody.parse(body).tail), (text) => {
          this.uploads.set(++this.lastUpload, { text, polls: 0 });
          return { success: true, result_url: `${url.origin}/uploads/${this.lastUpload}` };
        });
      case 'GET /api/v0/users/current/':
        return shape(account.credit(now), (credit) => ({
          id: 1,
          balance: 0,
          credit,
          api_key: key,
        }));
      case 'GET /api/v0/charges/':
        return this.charges(now, url.searchParams);
      case 'GET /api/v0/machines/':
        return this.market.conditions.scopes.includes('machine_read')
          ? { status: 200, body: { machines: [] } }
          : 'forbidden';
      default:
        return 'bare_404';
    }
  }

  private search(now: Instant, body: unknown): Response {
    const { type, order, limit, allocated_storage, ...conditions } = SearchBody.parse(body);
    const filter = Filter.parse(conditions);
    const search = { filter, disk_gb: allocated_storage, limit, is_bid: type === 'bid' };
    return shape(this.market.account.search(now, search), (offers) => ({ offers }));
  }

  private create(now: Instant, offer_id: number, body: unknown): Response {
    const { disk, price, ...container } = CreateBody.parse(body);
    const order = { offer_id, disk_gb: disk, ...container, bid: price ?? undefined };
    const answer = this.market.account.create(now, order);
    return shape(answer, ({ id, container_key }, quirk) =>
      quirk === 'stopped_instance'
        ? { success: false, new_contract: id }
        : { success: true, new_contract: id, instance_api_key: container_key },
    );
  }

  private list(now: Instant, query: URLSearchParams): Response {
    const { limit, after_token, select_filters } = ListQuery.parse(Object.fromEntries(query));
    const after = Number(after_token.replace('after-', ''));
    return shape(this.market.account.list(now), ({ shown, total }, quirk) => {
      const rows = shown
        .map((contract) => instanceRow(contract, now, this.market.auction))
        .filter((row) => matchesFilter(select_filters, row));
      const rest = rows.filter(({ id }) => Number(id) > after);
      const instances = rest.slice(0, Math.min(limit, PAGE_SIZE));
      const more = rest.length > instances.length || quirk === 'endless_listing';
      return {
        success: true,
        instances,
        instances_found: instances.length,
        total_instances: total - (shown.length - rows.length),
        next_token: more ? `after-${Number(instances.at(-1)?.id ?? after + 1)}` : null,
      };
    });
  }

  private charges(now: Instant, query: URLSearchParams): Response {
    const { limit, after_token, select_filters } = ChargesQuery.parse(Object.fromEntries(query));
    const { gte, lte } = select_filters.day;
    const skipped = Number(after_token.replace('after-', ''));
    return shape(this.market.account.charges(now, gte * SECOND, lte * SECOND), (rows) => {
      const results = rows.slice(skipped, skipped + limit);
      const next_token = skipped + limit < rows.length ? `after-${skipped + limit}` : null;
      return { success: true, count: results.length, total: rows.length, next_token, results };
    });
  }

  /** Like object storage: the file is not there at first, and a bearer token is an error. */
  private download(id: number, key: string | null): Response {
    const upload = this.uploads.get(id);
    if (key !== null) return { status: 400, body: '<Error><Code>InvalidArgument</Code></Error>' };
    return upload && upload.polls++ > 0 ? { status: 200, body: upload.text } : 'bare_404';
  }
}

function shape<T>(answer: Answer<T>, toBody: (value: T, quirk?: Quirk) => object): Response {
  if ('failure' in answer) return answer.failure;
  return { status: 200, body: toBody(answer.value, answer.quirk) };
}
