import { VastClient } from '@drover/marketplace';
import { order } from './orders';
import { serveMarket } from '../vast/serve-market';
import { FAILURES, rateLimited } from '../market/faults';
import { InProcessMarketplace } from './in-process-marketplace';
import { Market } from '../market/market';

const TERMS = { filter: 'dph<1', disk_gb: 250 };

const CALLS = {
  search: (marketplace) => marketplace.search(TERMS),
  quote: (marketplace) => marketplace.quote(1001, TERMS),
  create: (marketplace) => marketplace.create(order()),
  change_bid: (marketplace) => marketplace.changeBid(7001, 0.3),
  list: (marketplace) => marketplace.list(),
  look_up: (marketplace) => marketplace.lookUp(7001),
  credit: (marketplace) => marketplace.credit(),
  destroy: (marketplace) => marketplace.destroy(7001),
};

const QUIRKS = [
  'filter_ignored',
  'stopped_instance',
  'empty_listing',
  'partial_listing',
  'short_listing',
  'array_reply',
  'ignored_destroy',
];

// The client sits out short rate limits and silences, which the in-process marketplace never does.
const PROMPT_FAILURES = FAILURES.filter((name) => !/^rate_limited|hang|endless/.test(name));

/** What each call gives under a fault, less wording and times, and what then exists. */
async function outcomes(connect, fault) {
  const market = new Market({ machines: [{}, { dph_base: 3 }] });
  market.addStranger(0, { bid: 0.4 });
  market.addStranger(0);
  const server = await serveMarket(market);
  const results = [];
  for (const [operation, call] of Object.entries(CALLS)) {
    market.faults.next(operation, fault, { applied: true });
    results.push(await call(connect(server)).catch((error) => ({ error: error.kind })));
  }
  await server.close();
  const varying = /^(reason|retry_at|start_date)$/;
  const comparable = JSON.stringify(results, (key, value) => (varying.test(key) ? 0 : value));
  return { results: JSON.parse(comparable), live: market.live(Date.now()).map(({ id }) => id) };
}

it.each([...PROMPT_FAILURES, ...QUIRKS, rateLimited(200)])(
  'answers as the client does over HTTP, given %j',
  async (fault) => {
    expect(await outcomes(({ model }) => new InProcessMarketplace(model, Date.now), fault)).toEqual(
      await outcomes((server) => new VastClient(server), fault),
    );
  },
);
