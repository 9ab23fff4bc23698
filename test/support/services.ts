import { Bus } from '@drover/bus';
import { parseConfig } from '@drover/config';
import { controller } from '@drover/controller';
import { runService } from '@drover/runtime';
import { startNats } from './nats';
import { tempDir } from './temp';

export const SECRETS = {
  DROVER_ADMIN_TOKEN: 'test-admin-token',
  DROVER_VIEWER_TOKEN: 'test-viewer-token',
  DROVER_JOIN_TOKEN: 'test-join-token',
};

/** Tests and benchmarks register thousands of workers that no marketplace confirms. */
export const MANY_WORKERS = { DROVER_MAX_UNCONFIRMED: '1000000' };

export type TestServices = Awaited<ReturnType<typeof startServices>>;

/** A real nats-server with the controller and the given services, all in this process. */
export async function startServices(services = [], env = {}) {
  const nats = await startNats();
  const baseEnv = {
    ...SECRETS,
    ...MANY_WORKERS,
    DROVER_NATS_URL: nats.url,
    DROVER_DATA_DIR: tempDir('data'),
    DROVER_LISTEN: '127.0.0.1:0',
    DROVER_UI_LISTEN: '127.0.0.1:0',
    // The default is the real marketplace. Nothing listens here.
    VAST_URL: 'http://127.0.0.1:1',
    ...env,
  };
  const logged = [];
  const running = [];

  /** Starts one more service or replica. Await its `active` for the application. */
  async function run(service, moreEnv = {}) {
    const config = parseConfig({ ...baseEnv, ...moreEnv });
    const replica = await runService(service, { config, logSink: (line) => logged.push(line) });
    running.push(replica);
    return replica;
  }

  const replicas = {};
  const apps = {};
  for (const service of [controller, ...services]) {
    replicas[service.name] = await run(service);
    apps[service.name] = await replicas[service.name].active;
  }
  const bus = await Bus.connect({ url: nats.url, name: 'test' });

  return {
    nats,
    bus,
    env: baseEnv,
    logged,
    /** By the service's name: the first replica, and what its `start` returned. */
    replicas,
    apps,
    run,
    /** Sends a command that must be accepted, and gives its reply. */
    async send(name, command = {}) {
      const outcome = await bus.commands.send(name, command, { waitMs: 30_000 });
      if (!outcome.ok) throw new Error(`${name} was refused: ${outcome.refusal.message}`);
      return outcome.reply;
    },
    async stop() {
      for (const replica of running.reverse()) await replica.stop();
      await bus.close();
      await nats.stop();
    },
  };
}
