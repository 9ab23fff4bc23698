import { DAY, startOfDay } from '@drover/fleet';
import { Market, rateLimited, serveMarket } from '@drover/simulator';
import { setImmediate } from 'node:timers/promises';
import { anOrder, TERMS } from '../testing/orders';
import { billedAs } from './status';
import { VastClient } from './vast-client';

let market, server, client;

const connect = (options = {}) => new VastClient({ ...server, ...options });
const addStrangers = (count) => Array.from({ length: count }, () => market.addStranger(Date.now()));
const rent = async () => (await client.create(anOrder())).vast_id;
const failure = (promise) =>
  promise.then(
    () => null,
    (error) => error,
  );

beforeEach(async () => {
  market = new Market({ machines: [{}, { dph_base: 0.3 }, { dph_base: 2 }, { disk_space: 300 }] });
  server = await serveMarket(market);
  client = connect();
});

afterEach(async () => {
  jest.useRealTimers();
  client.close();
  await server.close();
});

describe('charges', () => {
  it("are a whole day's, over every page, with the gap that vast.ai wants between calls", async () => {
    const day = startOfDay(Date.now()) - 2 * DAY;
    const rentals = Array.from({ length: 501 }, () =>
      market.addStranger(day - DAY, { label: 'job' }),
    );
    market.conditions.call_gaps_ms = { charges: 990 };

    const charges = await client.charges(day);

    expect(charges).toEqual(rentals.map(({ id }) => ({ vast_id: id, label: 'job', usd: 12 })));
    expect(market.account.callsTo('charges').map(({ fault }) => fault)).toEqual([null, null]);
  });

  it("add up a rental's rows, and leave unknown one whose amount cannot be read", async () => {
    const results = [
      ...[0.5, '0.25'].map((amount) => ({ source: 'instance-1', amount })),
      ...[1, null].map((amount) => ({ source: 'instance-2', amount })),
      { source: 'volume-3', amount: 9 },
    ];
    market.faults.next('charges', {
      status: 200,
      body: { success: true, results, next_token: null },
    });

    expect(await client.charges(0)).toEqual([{ vast_id: 1, label: null, usd: 0.75 }]);
  });

  it.each([
    ['forbidden', 'forbidden'],
    ['empty_reply', 'unreadable'],
  ])('are an error, and not none, after the reply %s', async (fault, kind) => {
    market.faults.next('charges', fault);
    expect(await failure(client.charges(0))).toMatchObject({ kind });
  });
});

describe('search', () => {
  it('returns what meets the filter and holds the disk, cheapest first, priced with it', async () => {
    const { offers } = await client.search({ ...TERMS, disk_gb: 500 });
    expect(offers.map(({ id, dph_total }) => [id, dph_total])).toEqual([
      [1002, expect.closeTo(0.4)],
      [1001, expect.closeTo(0.55)],
    ]);
  });

  it('checks the filter and the price itself when vast.ai ignores them', async () => {
    market.faults.next('search', 'filter_ignored');
    const { offers, rows } = await client.search(TERMS);
    expect(rows).toBe(4);
    expect(offers.map(({ dph_total }) => dph_total.toFixed(2))).toEqual(['0.35', '0.50', '0.50']);
  });

  it('names the fault in a filter without calling', async () => {
    const error = await failure(client.search({ ...TERMS, filter: 'dph<cheap' }));
    expect(error).toMatchObject({ kind: 'invalid', message: expect.stringContaining('cheap') });
    expect(market.account.calls).toEqual([]);
  });

  it('reports a spent quota until midnight, and holds no other call back', async () => {
    market.conditions.search_rows_per_day = 0;
    const { kind, retry_at } = await failure(client.search(TERMS));
    expect([kind, retry_at % DAY]).toEqual(['search_quota', 0]);
    expect(retry_at).toBeGreaterThanOrEqual(startOfDay(Date.now()));
    expect(await client.create(anOrder())).toMatchObject({ status: 'created' });
  });
});

describe('quote', () => {
  it('prices an offer, and says whether it is in the filter', async () => {
    expect(await client.quote(1001, TERMS)).toMatchObject({
      in_filter: true,
      offer: { dph_total: 0.5 },
    });
    expect(await client.quote(1003, TERMS)).toMatchObject({ status: 'quoted', in_filter: false });
  });

  it('tells a taken offer from a marketplace that does not answer', async () => {
    await rent();
    market.faults.next('quote', 'bad_gateway');
    expect(await client.quote(1001, TERMS)).toMatchObject({ status: 'unavailable' });
    expect(await client.quote(1001, TERMS)).toEqual({ status: 'gone' });
  });
});

describe('bids', () => {
  const bid = (price) => client.create(anOrder({ bid: price }));

  it("reads an offer's floor, and a rental's bid and floor", async () => {
    expect((await client.quote(1001, TERMS)).offer).toMatchObject({
      dph_base: 0.45,
      min_bid: 0.27,
    });
    expect(await bid(0.3)).toEqual({ status: 'created', vast_id: 7001 });
    expect(await client.list()).toMatchObject([{ is_bid: true, dph_base: 0.3, min_bid: 0.27 }]);
  });

  it('knows that a bid under the floor has made a rental, which bills for its disk', async () => {
    expect(await bid(0.26)).toEqual({ status: 'stopped', vast_id: 7001 });
    expect(billedAs(await client.lookUp(7001))).toBe('stopped');
  });

  it.each([0, -1, 129, NaN])('does not send a bid of %d', async (price) => {
    expect(await bid(price)).toMatchObject({
      status: 'refused',
      reason: expect.stringMatching('bid'),
    });
    expect(market.account.calls).toEqual([]);
  });

  it('changes a bid, and passes on a 429 for a second change that comes too soon', async () => {
    await bid(0.3);
    expect(await client.changeBid(7001, 0.35)).toEqual({ status: 'placed' });
    expect(await failure(client.changeBid(7001, 0.4))).toMatchObject({ kind: 'rate_limited' });
    expect(market.rentals[0].bid).toBe(0.35);
  });

  it.each([
    ['unsuccessful', 'refused'],
    ['invalid_args', 'refused'],
    ['no_such_instance', 'refused'],
    ['forbidden', 'refused'],
    ['bad_key_404', 'refused'],
    ['bare_404', 'unavailable'],
    ['server_error', 'unavailable'],
    ['drop', 'unavailable'],
    ['empty_reply', 'unreadable'],
  ])('reads %s after a change as %s', async (fault, outcome) => {
    market.faults.next('change_bid', fault);
    const { status, kind } = await client.changeBid(7001, 0.35).catch((error) => error);
    expect(status ?? kind).toBe(outcome);
  });
});

describe('create', () => {
  it('sends the order as it is', async () => {
    expect(await client.create(anOrder())).toEqual({ status: 'created', vast_id: 7001 });
    expect(market.rentals.map(({ order }) => order)).toEqual([anOrder()]);
  });

  it.each([
    ['stopped_instance', { status: 'stopped', vast_id: 7001 }],
    [
      { status: 500, body: { new_contract: 9 } },
      { status: 'stopped', vast_id: 9 },
    ],
    ['offer_taken_400', { status: 'refused', cause: 'offer_gone' }],
    ['offer_taken_404', { status: 'refused', cause: 'offer_gone' }],
    ['offer_taken_410', { status: 'refused', cause: 'offer_gone' }],
    ['insufficient_credit', { status: 'refused', cause: 'no_credit' }],
    ['spend_rate_limit', { status: 'refused', cause: 'no_credit' }],
    ['bad_key_401', { status: 'refused', cause: 'key_rejected' }],
    ['bad_key_404', { status: 'refused', cause: 'key_rejected' }],
    ['invalid_args', { status: 'refused', cause: 'invalid' }],
    ['rate_limited', { status: 'postponed' }],
    ['rate_limited_text', { status: 'postponed' }],
    ['drop', { status: 'uncertain' }],
    ['bad_gateway', { status: 'uncertain' }],
    ['garbled', { status: 'uncertain' }],
    ['unsuccessful', { status: 'uncertain' }],
    [{ status: 500, body: { error: 'no_such_ask' } }, { status: 'uncertain' }],
    [
      { status: 307, body: '', headers: { location: '/api/v0/asks/1001/' } },
      { status: 'uncertain' },
    ],
  ])('reads %j as %j, after one call', async (fault, outcome) => {
    market.faults.next('create', fault);
    expect(await client.create(anOrder())).toMatchObject(outcome);
    expect(market.account.calls).toHaveLength(1);
  });

  it('is uncertain when no reply comes', async () => {
    market.faults.next('create', 'hang', { applied: true });
    expect(await connect({ timeout_ms: 100 }).create(anOrder())).toMatchObject({
      status: 'uncertain',
      reason: expect.stringContaining('timed out'),
    });
  });

  it('is postponed when no connection can be made', async () => {
    await server.close();
    expect(await client.create(anOrder())).toMatchObject({ status: 'postponed' });
  });

  it.each([
    [{ onstart: 'é'.repeat(2100) }, 'onstart has 4200 bytes'],
    [{ label: 'x'.repeat(257) }, 'the label'],
    [{ env: { KEY: 'x'.repeat(257) } }, 'the value of KEY'],
    [
      { env: Object.fromEntries(Array.from({ length: 200 }, (_, i) => [i, 'x'.repeat(200)])) },
      'the environment',
    ],
    [{ disk_gb: 4 }, 'at least 8 GB'],
  ])('does not send an order over a limit (%#)', async (details, words) => {
    expect(await client.create(anOrder(details))).toMatchObject({
      status: 'refused',
      reason: expect.stringContaining(words),
    });
    expect(market.account.calls).toEqual([]);
  });
});

describe('list', () => {
  it('counts all thirty when the second page first gets a 429', async () => {
    addStrangers(30);
    market.faults.next('list', rateLimited(0.05), { skip: 1 });
    expect(await client.list()).toHaveLength(30);
    expect(market.account.calls).toHaveLength(3);
  });

  it.each([
    ['deprecated', 'unavailable'],
    ['bad_gateway', 'unavailable'],
    ['bad_key_404', 'key_rejected'],
    ['empty_reply', 'unreadable'],
    ['garbled', 'unreadable'],
    ['short_listing', 'unreadable'],
    ['endless_listing', 'unreadable'],
    [{ status: 200, body: { instances: [], next_token: 26 } }, 'unreadable'],
    [{ status: 200, body: { instances: [{ label: 'no id' }] } }, 'unreadable'],
    [{ status: 200, body: { instances: [], next_token: 'after-1' } }, 'unreadable'],
  ])('fails rather than return the first page, when the rest is %j', async (fault, kind) => {
    addStrangers(30);
    market.faults.always('list', fault, { skip: 1 });
    expect(await failure(client.list())).toMatchObject({ kind });
  });

  it.each([
    [513, 'more instances than can be real'],
    [400_000, 'too large'],
  ])('refuses a page of %d rows', async (length, words) => {
    const instances = Array.from({ length }, (_, index) => ({ id: index + 1 }));
    market.faults.next('list', { status: 200, body: { instances } });
    expect((await failure(client.list())).message).toContain(words);
  });

  it.each(['hang', 'endless_reply'])('times out on %s, and lists again', async (fault) => {
    jest.useFakeTimers();
    market.faults.next('list', fault);
    const listing = failure(client.list());
    while (market.account.calls.length === 0) await setImmediate();
    await jest.advanceTimersByTimeAsync(30_000);
    expect((await listing).message).toContain('timed out after 30 s');
    expect(await client.list()).toEqual([]);
  });
});

describe('look-up and destroy', () => {
  it('finds an instance until it is destroyed, and may destroy it twice', async () => {
    const id = await rent();
    market.faults.next('look_up', 'array_reply');
    expect(await client.lookUp(id)).toMatchObject({ vast_id: id, label: 'drover-test' });
    await client.destroy(id);
    await client.destroy(id);
    expect(await client.lookUp(id)).toBeNull();
  });

  it.each([
    'bare_404',
    'bad_key_404',
    'session_expired',
    'empty_reply',
    'drop',
    { status: 200, body: { success: false, instances: null } },
    { status: 200, body: { instances: [] } },
    { status: 200, body: { instances: { id: 1 } } },
  ])('never takes %j to mean gone', async (fault) => {
    const id = await rent();
    market.faults.always('any', fault);
    await expect(client.lookUp(id)).rejects.toThrow('vast.ai');
    await expect(client.destroy(id)).rejects.toThrow('vast.ai');
  });
});

describe('pacing', () => {
  it('waits as long as it was asked, then destroys before anything else', async () => {
    const [stranger] = addStrangers(1);
    jest.useFakeTimers();
    market.faults.next('create', rateLimited(10));
    await client.create(anOrder());
    const others = Promise.all([client.list(), client.readyToCreate()]);
    await Promise.all([client.destroy(stranger.id), jest.advanceTimersByTimeAsync(10_000)]);

    const [refused, ...later] = market.account.calls;
    expect(later).toMatchObject([{ operation: 'destroy', at: refused.at + 10_000 }]);
    await Promise.all([others, jest.advanceTimersByTimeAsync(1000)]);
    expect(await client.create(anOrder())).toMatchObject({ status: 'created' });
  });

  it('says when to retry instead of waiting long, and sends nothing meanwhile', async () => {
    jest.useFakeTimers();
    market.faults.next('credit', rateLimited(120));
    const { kind, retry_at } = await failure(client.credit());
    expect(kind).toBe('rate_limited');
    expect(retry_at).toBeGreaterThanOrEqual(market.account.calls[0].at + 120_000);
    expect(await client.create(anOrder())).toMatchObject({ status: 'postponed', retry_at });
    expect(market.account.calls).toHaveLength(1);
  });

  it('ends waits and requests when it is closed', async () => {
    market.faults.next('list', 'hang');
    const listing = failure(client.list());
    client.close();
    expect((await listing).message).toContain('stopping');
  });
});

describe('secrets', () => {
  const SECRETS = /worker-token|ss word|onstart-secret|jupyter-token|container-key/;

  it('keeps them out of rentals and container logs', async () => {
    const id = await rent();
    const [contract] = market.rentals;
    contract.setStatus(Date.now(), { status_msg: `bad value ${anOrder().env.DROVER_TOKEN}` });
    contract.print('first', `token=${anOrder().env.DROVER_TOKEN}`, 'last');
    expect(JSON.stringify(await client.list())).not.toMatch(SECRETS);
    expect(await client.containerLog(id, 2)).toBe('token=[hidden]\nlast');
  });

  it('keeps them out of an error that echoes the request, whole or cut short', async () => {
    const { env, onstart } = anOrder();
    const msg = `bad ${JSON.stringify(env)} ${onstart.slice(0, 36)}... ${server.key.slice(0, 20)}`;
    market.faults.next('create', { status: 400, body: { error: 'invalid_args', msg } });
    const { reason } = await client.create(anOrder());
    expect(reason).toContain('invalid_args');
    expect(reason).not.toMatch(SECRETS);
    expect(reason).not.toContain(server.key.slice(0, 20));
  });

  it('does not repeat a key that cannot be sent as a header', async () => {
    const { message } = await failure(connect({ key: 'first-half\nsecond-half' }).credit());
    expect(message).not.toContain('half');
  });
});

it('adds the credit to the balance', async () => {
  market.faults.next('credit', { status: 200, body: { credit: 12.5, balance: -2 } });
  expect(await client.credit()).toBe(10.5);
});

it('does not believe a credit that cannot be real', async () => {
  market.faults.next('credit', { status: 200, body: { credit: 1e308, balance: 0 } });
  expect(await failure(client.credit())).toMatchObject({ kind: 'unreadable' });
});

it('names the key when vast.ai does not know it', async () => {
  expect(await failure(connect({ key: 'revoked' }).list())).toMatchObject({
    kind: 'key_rejected',
    message: expect.stringContaining('VAST_API_KEY'),
  });
});
