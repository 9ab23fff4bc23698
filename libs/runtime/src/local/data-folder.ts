import { Bus } from '@drover/bus';
import {
  acquireLock,
  findRunningDrover,
  prepareDataFolder,
  required,
  SetupError,
  withGeneratedValues,
  type Config,
} from '@drover/config';
import { closeSync } from 'node:fs';
import { join } from 'node:path';
import { startNatsServer } from './nats-server';

interface OpenFolder {
  /** With the folder's secrets, and the URL of a NATS server. */
  config: Config;
  /** Whether that server is the folder's own, on which no other Drover can run. */
  ownsNats: boolean;
  close(): Promise<void>;
}

type Warn = (message: string) => void;

const LOCK_WAIT_MS = 500;
const SILENT_WAIT_MS = 2000;

class AlreadyRunning extends SetupError {
  constructor(
    dataDir: string,
    readonly natsUrl?: string,
  ) {
    super(
      `Drover is already running on the data folder ${dataDir}. Stop it first, or set DROVER_DATA_DIR.`,
    );
  }
}

/** Takes the data folder for this process alone, and starts its nats-server unless one is named. */
export async function openDataFolder(given: Config, onWarning: Warn): Promise<OpenFolder> {
  const dataDir = given.DROVER_DATA_DIR;
  prepareDataFolder(given);
  const lock = await lockFolder(dataDir, onWarning);
  try {
    const config = withGeneratedValues(given);
    const nats = config.DROVER_NATS_URL ? null : await startNatsServer({ dataDir, onWarning });
    return {
      config: { ...config, DROVER_NATS_URL: nats?.url ?? config.DROVER_NATS_URL },
      ownsNats: nats !== null,
      async close() {
        await nats?.stop();
        closeSync(lock);
      },
    };
  } catch (error) {
    closeSync(lock);
    throw error;
  }
}

/** Any holder but a running Drover is waited for: a backup, or a Drover that starts or stops. */
async function lockFolder(dataDir: string, onWarning: Warn): Promise<number> {
  const notice = setTimeout(
    () => onWarning(`Waiting for another drover command to finish with ${dataDir}.`),
    SILENT_WAIT_MS,
  );
  try {
    for (;;) {
      const running = findRunningDrover(dataDir);
      if (running) throw new AlreadyRunning(dataDir, running.natsUrl);
      const lock = await acquireLock(join(dataDir, 'drover.lock'), LOCK_WAIT_MS);
      if (lock !== undefined) return lock;
    }
  } finally {
    clearTimeout(notice);
  }
}

/** For the commands that work on DROVER_NATS_URL, or else on the data folder's own server. */
export async function withBus<T>(
  given: Config,
  work: (bus: Bus, config: Config) => Promise<T>,
  { needsDroverStopped = false } = {},
): Promise<T> {
  async function connected(config: Config) {
    const bus = await Bus.connect({ url: required(config, 'DROVER_NATS_URL'), name: 'cli' });
    return work(bus, config).finally(() => bus.close());
  }
  if (given.DROVER_NATS_URL) return connected(given);
  let folder: OpenFolder;
  try {
    folder = await openDataFolder(given, (message) => process.stderr.write(`${message}\n`));
  } catch (error) {
    if (!(error instanceof AlreadyRunning) || needsDroverStopped) throw error;
    if (error.natsUrl)
      return connected({ ...withGeneratedValues(given), DROVER_NATS_URL: error.natsUrl });
    throw new SetupError(
      `The Drover on ${given.DROVER_DATA_DIR} keeps its log on another NATS. Set the same DROVER_NATS_URL.`,
    );
  }
  return connected(folder.config).finally(() => folder.close());
}
