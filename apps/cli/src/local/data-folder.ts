import { prepareDataFolder, SetupError, withDataFolder, type Config } from '@drover/config';
import { closeSync } from 'node:fs';
import { join } from 'node:path';
import { startNatsServer } from './nats-server';
import { lockStore } from './store-lock';

export interface OpenFolder {
  /** With the folder's secrets, and the URL of a NATS server. */
  config: Config;
  /** Whether that server is the folder's own, which nobody else can reach. */
  ownsNats: boolean;
  close(): Promise<void>;
}

const LOCK_PATIENCE_MS = 1000;

/** Takes the data folder for this process alone, and starts its nats-server unless one is named. */
export async function openDataFolder(
  given: Config,
  onWarning: (message: string) => void,
): Promise<OpenFolder> {
  const dataDir = given.DROVER_DATA_DIR;
  prepareDataFolder(given);
  const lock = await lockStore(join(dataDir, 'drover.lock'), LOCK_PATIENCE_MS);
  if (lock === undefined) {
    throw new SetupError(
      `Drover is already running on the data folder ${dataDir}. Stop it first, or set DROVER_DATA_DIR.`,
    );
  }
  const config = withDataFolder(given);
  const nats = config.DROVER_NATS_URL ? null : await startNatsServer({ dataDir, onWarning });
  return {
    config: { ...config, DROVER_NATS_URL: nats?.url ?? config.DROVER_NATS_URL },
    ownsNats: nats !== null,
    async close() {
      await nats?.stop();
      closeSync(lock);
    },
  };
}

/** For the commands that work on DROVER_NATS_URL, or else on the folder of a stopped Drover. */
export async function withLog<T>(given: Config, work: (config: Config) => Promise<T>): Promise<T> {
  if (given.DROVER_NATS_URL) return work(given);
  const folder = await openDataFolder(given, (message) => process.stderr.write(`${message}\n`));
  try {
    return await work(folder.config);
  } finally {
    await folder.close();
  }
}
