import { FleetReplica, SUBJECTS } from '@drover/bus';
import { Market, serveMarket } from '@drover/simulator';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { eventually } from '../../../test/support/eventually';
import { startServices } from '../../../test/support/services';
import { tempDir } from '../../../test/support/temp';
import { provisioner } from '.';

const PUBLIC_URL = 'http://127.0.0.1:1';
const SETTINGS = { image: 'prover:1', max_dph: 5, min_rate: 42, monitor_interval_s: 1 };

let stops = [];
afterEach(async () => {
  for (const stop of stops.reverse()) await stop();
  stops = [];
});

async function start(env) {
  const market = new Market({ machines: [{}, {}] });
  const server = await serveMarket(market);
  stops.push(() => server.close());
  const services = await startServices([provisioner], { VAST_URL: server.url, ...env(server) });
  stops.push(() => services.stop());
  await services.send('operator.configure', { patch: SETTINGS });
  return { market, services };
}

it('rents what is launched, publishes the listing, and destroys what is killed', async () => {
  const file = join(tempDir('env'), 'worker.env');
  writeFileSync(file, 'CURIO_DB_PASSWORD=open-sesame\nWORKER_RETRY_S=5\n');
  const { market, services } = await start(({ key }) => ({
    VAST_API_KEY: key,
    DROVER_IMAGE_LOGIN: '-u us -p open-sesame registry.example.com',
    DROVER_PUBLIC_URL: PUBLIC_URL,
    DROVER_WORKER_ENV_FILE: file,
  }));
  const { bus } = services;
  const replica = await FleetReplica.open(bus);
  stops.push(() => replica.close());

  const { uuid } = await services.send('operator.launch', { offer_id: 1001, key: 'first' });
  await eventually(() => expect(replica.fleet.instances.get(uuid).listed).toBe(true));
  const { env, image_login } = market.rentals[0].order;
  expect(image_login).toBe('-u us -p open-sesame registry.example.com');
  expect(env).toEqual({
    WORKER_RETRY_S: '5',
    WORKER_MODE: 'dispatch',
    DROVER_WORKER_URL: PUBLIC_URL,
    DROVER_TOKEN: expect.stringMatching(`^${uuid}\\.[\\w-]{43}$`),
    MIN_RATE: '42',
  });
  const published = await eventually(async () => {
    const { value } = await bus.market.last(SUBJECTS.listing);
    expect(value.rentals).toMatchObject([{ vast_id: 7001 }]);
    return value;
  });
  market.rentals[0].print('pulling the image');
  expect(await bus.queries.ask('provisioner.container_log', { vast_id: 7001 })).toEqual({
    text: 'pulling the image',
  });

  await services.send('operator.kill', { uuid });
  await eventually(() => expect(replica.fleet.ended.has(uuid)).toBe(true));
  expect(market.live(Date.now())).toEqual([]);

  const events = [];
  for await (const batch of bus.log.scan(0)) events.push(...batch);
  const stored = JSON.stringify([events, published, services.logged]);
  expect(stored).not.toContain('open-sesame');
  expect(stored).not.toContain(env.DROVER_TOKEN);
  expect(await services.replicas.provisioner.runtime.metrics.metrics()).toContain(
    'drover_marketplace_calls_total{kind="create",outcome="created"} 1',
  );
});

it('says that it has no key, and calls nothing', async () => {
  const { market, services } = await start(() => ({ DROVER_PUBLIC_URL: PUBLIC_URL }));
  const { commands, queries } = services.bus;

  expect(await commands.send('operator.launch', { offer_id: 1001, key: 'first' })).toMatchObject({
    refusal: { code: 'no_api_key' },
  });
  expect(await queries.ask('provisioner.offers', {})).toMatchObject({ status: 'unconfigured' });
  expect(await queries.ask('provisioner.setup', {})).toEqual({ api_key: false, public_url: true });
  await eventually(async () =>
    expect((await queries.ask('controller.watch', {})).market.status).toBe('unconfigured'),
  );
  expect(market.account.calls).toEqual([]);
});
