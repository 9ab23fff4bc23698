import { Market } from '../market/market';
import { order } from '../testing/orders';
import { serveMarket } from './serve-market';

let market, server;

async function send(route, body, key = server.key) {
  const [method, path] = route.split(' ');
  const headers = { authorization: `Bearer ${key}` };
  const response = await fetch(server.url + path, { method, headers, body: JSON.stringify(body) });
  return { status: response.status, ...(await response.json()) };
}

beforeEach(async () => {
  market = new Market({ machines: [{}] });
  server = await serveMarket(market);
});

afterEach(() => server.close());

it('lets a container destroy itself, and nothing else', async () => {
  const stranger = market.addStranger(Date.now());
  const created = await send('PUT /api/v0/asks/1001/', { image: 'a' });
  const destroy = (id) =>
    send(`DELETE /api/v0/instances/${id}/`, undefined, created.instance_api_key);
  expect(await destroy(stranger.id)).toMatchObject({ status: 403 });
  expect(await destroy(created.new_contract)).toEqual({ status: 200, success: true });
  expect(market.rentals.map(({ destroyed_by }) => destroyed_by)).toEqual([null, 'container']);
});

it('pages by 25 whatever is asked, and filters by label', async () => {
  for (let count = 0; count < 30; count++) market.addStranger(0);
  market.rent(0, order());
  expect(await send('GET /api/v1/instances/?limit=100')).toMatchObject({
    instances_found: 25,
    total_instances: 31,
  });
  expect(await send('GET /api/v1/instances/?select_filters={"label":{"eq":"ours"}}')).toMatchObject(
    {
      instances: [{ label: 'ours' }],
      next_token: null,
    },
  );
});

it("shows an instance's secrets as vast.ai does, and never how its machine will behave", async () => {
  const { id } = market.rent(0, order(1001, { TOKEN: 'secret' }));
  const { instances } = await send(`GET /api/v0/instances/${id}/`);
  expect(instances.extra_env).toEqual([['TOKEN', 'secret']]);
  expect(Object.keys(instances).join()).not.toMatch(/proofs_hr|fault|_ms\b/);
});

it('finds an offer by ask_contract_id and not by id', async () => {
  const found = async (filter) => (await send('POST /api/v0/bundles/', filter)).offers.length;
  expect([
    await found({ ask_contract_id: { eq: 1001 } }),
    await found({ id: { eq: 1001 } }),
  ]).toEqual([1, 0]);
});

it.each([
  ['GET /api/v0/instances/', undefined, 410],
  ['GET /api/v1/instances/?after_token=nonsense', undefined, 400],
  ['GET /api/v1/instances/?select_filters={"dph_total":{"lt":1}}', undefined, 400],
  ['POST /api/v0/bundles/', { gpu_ram: 24 }, 400],
  ['PUT /api/v0/asks/1001/', { image: 'a', env: '-e A=b' }, 400],
  ['PUT /api/v0/asks/1001/', { image: 'a', onstart: 'x'.repeat(5000) }, 400],
  ['DELETE /api/v0/instances/1/', undefined, 404],
])('turns %s away (%#)', async (route, body, status) => {
  expect(await send(route, body)).toMatchObject({ status, success: false });
  expect(market.rentals).toEqual([]);
});
