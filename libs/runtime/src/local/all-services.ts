import { Bus } from '@drover/bus';
import { registerRunningDrover, required, type Address, type Config } from '@drover/config';
import { isIP } from 'node:net';
import { setImmediate as nextTurn } from 'node:timers/promises';
import type { LogSink } from '../log';
import { runService } from '../run-service';
import { SERVICE_NAMES, type Application, type Service, type ServiceName } from '../service';
import type { Shutdown } from '../shutdown';
import { openDataFolder } from './data-folder';

export interface LocalDrover {
  config: Config;
  workersUrl: string;
  operatorsUrl: string;
  adminToken: string;
}

/** Each is loaded on demand, so that a process holds only the services that it runs. */
export type ServiceLoaders = Record<Exclude<ServiceName, 'gateway'>, () => Promise<Service>> & {
  gateway: () => Promise<Service<Application & Pick<LocalDrover, 'workersUrl' | 'operatorsUrl'>>>;
};

interface Options {
  shutdown: Shutdown;
  logSink: LogSink;
  onWarning: (message: string) => void;
}

/** Runs every service in this process, on the data folder, through the same code as `serve`. */
export async function startAllServices(
  given: Config,
  services: ServiceLoaders,
  { shutdown, logSink, onWarning }: Options,
): Promise<LocalDrover> {
  // The code loads while nats-server reads its store, which takes as long if the log is long.
  // What fails to load fails again below, where it is reported.
  const loading = loadServices(services).catch(() => undefined);
  const folder = await openDataFolder(given, onWarning);
  shutdown.defer(() => folder.close());
  await loading;
  const { config } = folder;
  const url = required(config, 'DROVER_NATS_URL');
  const shared = await Bus.connect({ url, name: 'up', warn: onWarning });
  shutdown.defer(() => shared.close());
  // The folder's lock keeps out a second Drover.
  const options = { config, logSink, shared, isAlone: folder.ownsNats };

  async function run<App extends Application>(service: Service<App>) {
    const running = await runService(service, options);
    shutdown.defer(() => running.stop());
    shutdown.triggerOn(running.ended);
    return running;
  }

  for (const name of SERVICE_NAMES.filter((other) => other !== 'gateway')) {
    const { active } = await run(await services[name]());
    // On a shared NATS, another replica may be the active one for as long as it likes.
    if (folder.ownsNats) await active;
  }
  // The gateway starts last, so that whoever finds a port open finds everything behind it.
  const { workersUrl, operatorsUrl } = await (await run(await services.gateway())).active;
  const natsUrl = folder.ownsNats ? config.DROVER_NATS_URL : undefined;
  const operators = boundAddress(config.DROVER_UI_LISTEN, new URL(operatorsUrl));
  shutdown.defer(await registerRunningDrover(config.DROVER_DATA_DIR, { natsUrl, operators }));
  return { config, workersUrl, operatorsUrl, adminToken: required(config, 'DROVER_ADMIN_TOKEN') };
}

async function loadServices(services: ServiceLoaders): Promise<void> {
  for (const load of Object.values(services)) {
    await nextTurn();
    await load();
  }
}

/** The URL knows the port that was picked and the address of a name, but hides a wildcard. */
const boundAddress = ({ host }: Address, url: URL): Address => ({
  host: isIP(host) ? host : url.hostname.replace(/[[\]]/g, ''),
  port: Number(url.port || 80),
});
