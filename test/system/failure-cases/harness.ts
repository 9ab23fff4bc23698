import { FleetReplica } from '@drover/bus';
import { provisioner } from '@drover/provisioner';
import { Market, serveMarket } from '@drover/simulator';
import { randomUUID } from 'node:crypto';
import { call, startGateway } from '../../../apps/gateway/src/testing/gateway';
import { eventually } from '../../support/eventually';
import { freePort } from '../../support/ports';
import { manualWorker } from './manual-worker';

/** Intervals are short. Deadlines keep their defaults unless a test is about one. */
const SETTINGS = {
  image: 'prover:1',
  worker_mode: 'custom',
  max_dph: 20,
  max_instances: 40,
  monitor_interval_s: 1,
  agent_interval_s: 1,
};

export type TestDrover = Awaited<ReturnType<typeof setUp>>;

/** Real services on a real NATS, and a simulated vast.ai over HTTP, for as long as `test` runs. */
export async function withDrover(
  options,
  test: (drover: TestDrover) => Promise<void>,
): Promise<void> {
  const stops = [];
  try {
    await test(await setUp(options, (stop) => stops.unshift(stop)));
  } finally {
    for (const stop of stops) await stop();
  }
}

/**
 * For files whose tests run side by side. A first start loads Nest's modules, which can block the
 * process for longer than the other tests' connections to NATS wait.
 */
export const warmUp = (services = []) =>
  beforeAll(() => withDrover({ services }, async ({ bootWorkers }) => void (await bootWorkers(1))));

/** On a stalled machine a service may be away for a moment. Any request can be repeated. */
const retrying503 = (request) =>
  eventually(async () => {
    const reply = await request();
    if (reply.status === 503) throw new Error(JSON.stringify(reply.body));
    return reply;
  });

async function setUp({ machines = [{}], settings = {}, services = [], env = {} }, atEnd) {
  const market = new Market({ machines: machines.map((one) => ({ pull_ms: 0, ...one })) });
  const vast = await serveMarket(market);
  atEnd(vast.close);
  const address = `127.0.0.1:${await freePort()}`;
  const system = await startGateway([provisioner, ...services], {
    VAST_URL: vast.url,
    VAST_API_KEY: vast.key,
    DROVER_LISTEN: address,
    DROVER_PUBLIC_URL: `http://${address}`,
    ...env,
  });
  atEnd(system.stop);
  const replica = await FleetReplica.open(system.bus);
  atEnd(() => replica.close());

  /** The body of an operator's request that must succeed: `ask('POST /api/kill', {uuid})`. */
  async function ask(route: string, body?) {
    const reply = await retrying503(() => system.asAdmin(...route.split(' '), body));
    if (reply.status >= 300) throw new Error(`${route}: ${JSON.stringify(reply.body)}`);
    return reply.body;
  }
  const configure = (patch) => ask('PATCH /api/agent/config', patch);
  await configure({ ...SETTINGS, ...settings });

  const calls = (operation, id?) => market.account.callsTo(operation, id);
  const rentalOf = (uuid: string) =>
    eventually(() => {
      const rental = market.rentals.find(({ label }) => label.endsWith(uuid));
      if (!rental) throw new Error(`${uuid} has not been rented.`);
      return rental;
    });

  /** Launches an offer, and gives its worker once it is rented. The worker has done nothing yet. */
  async function launch(offer_id = 1001) {
    const { uuid } = await system.send('operator.launch', { offer_id, key: randomUUID() });
    return workerIn(await rentalOf(uuid));
  }

  function workerIn(rental) {
    const { DROVER_WORKER_URL: url, DROVER_TOKEN: token } = rental.order.env;
    const worker = manualWorker(rental, (path, body) =>
      retrying503(() => call(url, token, 'POST', path, body)),
    );
    atEnd(() => worker.stopHeartbeats());
    return worker;
  }

  /** The data of each event of an instance with that name, such as `killed`. */
  async function events(name: string) {
    const found = [];
    for await (const batch of system.bus.log.scan(0)) {
      found.push(...batch.filter(({ type }) => type === `drover.instance.${name}`));
    }
    return found.map(({ subject, data }) => ({ uuid: subject, ...data }));
  }

  return {
    system,
    market,
    vast,
    ask,
    configure,
    launch,
    workerIn,
    events,
    atEnd,
    calls,
    fleet: () => replica.fleet,
    live: () => market.live(Date.now()),

    /** Launches the first offers, and takes their workers to `running`. */
    bootWorkers: (count: number) =>
      Promise.all(
        Array.from({ length: count }, async (_, index) => (await launch(1001 + index)).boot()),
      ),

    expectEnded: (uuid: string) =>
      eventually(() => expect(replica.fleet.ended.has(uuid)).toBe(true)),

    expectAlert: (text: string) =>
      eventually(async () => {
        const { alerts } = await ask('GET /api/agent/alerts');
        expect(alerts.map(({ message }) => message).join('\n')).toContain(text);
      }),

    /** Lets Drover go round, before a test asserts that something did not happen. */
    async moreListings(count: number) {
      const wanted = calls('list').length + count + 1;
      await eventually(() => expect(calls('list').length).toBeGreaterThanOrEqual(wanted));
    },

    /** The new replica knows only what the log holds. */
    async restart(service) {
      await system.replicas[service.name].stop();
      system.replicas[service.name] = await system.run(service);
      await system.replicas[service.name].active;
    },
  };
}
