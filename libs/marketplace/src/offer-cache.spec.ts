import { DAY, MINUTE, SECOND } from '@drover/fleet';
import { Market } from '@drover/simulator';
import { InProcessMarketplace } from '../../../apps/simulator/src/testing/in-process-marketplace';
import { OfferCache } from './offer-cache';
import { TERMS } from './testing/orders';

let now, market, cache, rows;

function open(machines) {
  now = 10 * DAY;
  market = new Market({ machines });
  rows = 0;
  const marketplace = new InProcessMarketplace(market, () => now);
  const search = async (terms, limit) => {
    const found = await marketplace.search(terms, limit);
    rows += found.rows;
    return found;
  };
  cache = new OfferCache({ search }, () => now);
}

const searches = () => market.account.calls.length;
const offerIds = async (terms = TERMS) => (await cache.offers(terms)).offers.map(({ id }) => id);

beforeEach(() => open([{}, { dph_base: 0.6 }]));

it('shares one search among callers, and searches again once it is stale', async () => {
  await Promise.all([offerIds(), offerIds()]);
  now += MINUTE - 1;
  await offerIds();
  expect(searches()).toBe(1);
  now += 1;
  expect(await cache.offers(TERMS)).toMatchObject({ searched_at: now });
});

it('keeps the answers to different terms apart', async () => {
  expect(await offerIds({ ...TERMS, filter: 'dph>0.6' })).toEqual([1002]);
  expect(await offerIds()).toEqual([1001, 1002]);
});

it('hides a taken offer while searches may still show it', async () => {
  await offerIds();
  cache.forget(1001);
  expect(await offerIds()).toEqual([1002]);
  now += 2 * MINUTE;
  expect(await offerIds()).toEqual([1002]);
  now += 10 * MINUTE;
  expect(await offerIds()).toEqual([1001, 1002]);
});

it('passes a failure on rather than answer with old offers or none', async () => {
  await offerIds();
  now += MINUTE;
  market.faults.next('search', 'bad_gateway');
  await expect(offerIds()).rejects.toMatchObject({ kind: 'unavailable' });
  expect(await offerIds()).toHaveLength(2);
});

it('lives on its last answer from a spent quota until midnight', async () => {
  await offerIds();
  market.faults.next('search', 'search_quota');
  for (now += MINUTE; now < 11 * DAY; now += 30 * MINUTE) expect(await offerIds()).toHaveLength(2);
  expect(searches()).toBe(2);
  expect(await cache.offers(TERMS)).toMatchObject({ searched_at: now });
});

it('stays well inside the quota when asked all day, and its offers stay fresh', async () => {
  open(48);
  let oldest = 0;
  for (; now < 11 * DAY; now += 30 * SECOND) {
    oldest = Math.max(oldest, now - (await cache.offers(TERMS)).searched_at);
  }
  expect(rows).toBeLessThanOrEqual(12_000);
  expect(oldest).toBeLessThan(8 * MINUTE);
});

it('never gives up the dearer offers of a large market, however often it is asked', async () => {
  open(200);
  for (; now < 10.25 * DAY; now += 5 * MINUTE) expect(await offerIds()).toHaveLength(200);
  expect(rows).toBeLessThanOrEqual(2000 + 10_000 / 4);
});

describe('in a market that one reply cannot hold', () => {
  const cheap = (details = {}) => Array(600).fill({ dph_base: 0.2, ...details });

  it('finds a dearer GPU model', async () => {
    open([...cheap(), { gpu_name: 'RTX 5090', dph_base: 0.8 }]);
    expect(await offerIds()).toContain(1601);
  });

  it('looks past offers that cannot be rented', async () => {
    open([...cheap({ inet_down_cost: 1 }), {}]);
    const preferences = { excluded: [], isEligible: ({ inet_down_cost }) => inet_down_cost < 1 };
    expect((await cache.offers(TERMS, preferences)).offers.at(-1).id).toBe(1601);
  });

  it('keeps what it found when a further search fails', async () => {
    open(cheap());
    market.faults.next('search', 'invalid_args', { skip: 1 });
    expect(await offerIds()).toHaveLength(512);
  });
});

it('rations a flood of different filters too', async () => {
  open(60);
  const flood = Array.from({ length: 100 }, (_, i) =>
    offerIds({ ...TERMS, filter: `dph<${i + 1}` }),
  );
  const last = (await Promise.allSettled(flood)).at(-1);
  expect(last).toMatchObject({ reason: { kind: 'search_quota' } });
  expect(rows).toBeLessThanOrEqual(2000);
});
