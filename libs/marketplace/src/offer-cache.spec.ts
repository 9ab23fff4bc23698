import { DAY, MINUTE, SECOND } from '@drover/fleet';
import { InProcessMarketplace, Market } from '@drover/simulator';
import { OfferCache } from './offer-cache';
import { TERMS } from './testing/orders';

let now, market, cache;

function open(machines) {
  now = 10 * DAY;
  market = new Market({ machines });
  cache = new OfferCache(new InProcessMarketplace(market, () => now), { now: () => now });
}

const searches = () => market.desk.calls.length;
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
  open(60);
  let oldest = 0;
  for (; now < 11 * DAY; now += 30 * SECOND) {
    oldest = Math.max(oldest, now - (await cache.offers(TERMS)).searched_at);
  }
  expect(searches() * 48).toBeLessThanOrEqual(12_000);
  expect(oldest).toBeLessThan(8 * MINUTE);
});

it('rations a flood of different filters too', async () => {
  open(60);
  const flood = Array.from({ length: 100 }, (_, i) =>
    offerIds({ ...TERMS, filter: `dph<${i + 1}` }),
  );
  const last = (await Promise.allSettled(flood)).at(-1);
  expect(last).toMatchObject({ reason: { kind: 'search_quota' } });
  expect(searches() * 48).toBeLessThanOrEqual(2000);
});
