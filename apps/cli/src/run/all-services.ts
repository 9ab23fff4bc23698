import { required, type Address, type Config } from '@drover/config';
import { runService, SERVICE_NAMES, type Application, type Service } from '@drover/runtime';
import { isIP } from 'node:net';
import { setImmediate as nextTurn } from 'node:timers/promises';
import { openDataFolder } from '../local/data-folder';
import { announce } from '../local/running';
import { SERVICES } from '../services';
import type { Lifetime } from './lifetime';
import { troubleToStderr, warn } from './narrate';

export interface Drover {
  config: Config;
  workersUrl: string;
  operatorsUrl: string;
  adminToken: string;
}

/** Runs every service in this process, on the data folder, through the same code as `serve`. */
export async function startAllServices(given: Config, lifetime: Lifetime): Promise<Drover> {
  // The code loads while nats-server reads its store, which takes as long if the log is long.
  // What fails to load fails again below, where it is reported.
  const loading = loadServices().catch(() => undefined);
  const folder = await openDataFolder(given, warn);
  lifetime.defer(() => folder.close());
  await loading;
  const { config } = folder;
  // The folder's lock keeps out a twin, so after a crash there is no lease to wait for.
  const holder = folder.ownsNats ? 'up' : undefined;

  async function run<App extends Application>(service: Service<App>) {
    const running = await runService(service, { config, holder, logSink: troubleToStderr(config) });
    lifetime.defer(() => running.stop());
    lifetime.dependOn(running.ended);
    return running;
  }

  for (const name of SERVICE_NAMES.filter((other) => other !== 'gateway')) {
    const { active } = await run(await SERVICES[name]());
    // On a shared NATS, another replica may be the active one for as long as it likes.
    if (folder.ownsNats) await active;
  }
  // The gateway starts last, so that whoever finds a port open finds everything behind it.
  const { workersUrl, operatorsUrl } = await (await run(await SERVICES.gateway())).active;
  const natsUrl = folder.ownsNats ? config.DROVER_NATS_URL : undefined;
  const operators = boundAddress(config.DROVER_UI_LISTEN, new URL(operatorsUrl));
  lifetime.defer(await announce(config.DROVER_DATA_DIR, { natsUrl, operators }));
  return { config, workersUrl, operatorsUrl, adminToken: required(config, 'DROVER_ADMIN_TOKEN') };
}

async function loadServices(): Promise<void> {
  for (const load of Object.values(SERVICES)) {
    await nextTurn();
    await load();
  }
}

/** The URL knows the port that was picked and the address of a name, but hides a wildcard. */
const boundAddress = ({ host }: Address, url: URL): Address => ({
  host: isIP(host) ? host : url.hostname.replace(/[[\]]/g, ''),
  port: Number(url.port || 80),
});

/** A token from the environment is the user's own secret, and is never shown. */
export const signInLink = ({ operatorsUrl, adminToken }: Drover, given: Config): string =>
  given.DROVER_ADMIN_TOKEN
    ? `${operatorsUrl} (sign in with DROVER_ADMIN_TOKEN)`
    : `${operatorsUrl}/#token=${encodeURIComponent(adminToken)}`;
