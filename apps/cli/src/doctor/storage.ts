import { Bus, messageOf, Unavailable } from '@drover/bus';
import { databaseUrl, type Config } from '@drover/config';
import { DEFAULT_SETTINGS, type Settings } from '@drover/fleet';
import { locationOf, ReadModel } from '@drover/read-model';
import { installedNatsServer } from '@drover/runtime';
import { accessSync, constants, existsSync, statfsSync, statSync } from 'node:fs';
import { dirname } from 'node:path';
import { failed, ok, warning, type CheckResult } from './result';

/** About what the limited streams may grow to. */
const ENOUGH_GB = 2;

export function checkDataFolder({ DROVER_DATA_DIR: folder }: Config): CheckResult {
  const fix = 'Set DROVER_DATA_DIR to a folder with room that this user may write to.';
  if (!canBeWritten(folder)) return failed(`${folder} cannot be written.`, fix);
  const { bavail, bsize } = statfsSync(nearestExisting(folder));
  const freeGb = (bavail * bsize) / 1e9;
  const found = `${folder} has ${freeGb.toFixed(1)} GB free.`;
  return freeGb < ENOUGH_GB ? warning(found, fix) : ok(found);
}

const nearestExisting = (path: string): string =>
  existsSync(path) ? path : nearestExisting(dirname(path));

function canBeWritten(folder: string): boolean {
  try {
    accessSync(nearestExisting(folder), constants.W_OK);
    return statSync(nearestExisting(folder)).isDirectory();
  } catch {
    return false;
  }
}

/** `settings` are those that it held when Drover last ran, or null if that cannot be told. */
export async function checkDatabase(
  config: Config,
): Promise<{ result: CheckResult; settings: Settings | null }> {
  const url = databaseUrl(config);
  const place = locationOf(url);
  // Connecting would create the file.
  if (url.startsWith('sqlite:') && !existsSync(place)) {
    const result = canBeWritten(dirname(place))
      ? ok(`${place} is made when Drover starts.`)
      : failed(`${place} cannot be made.`, 'Check DROVER_DATABASE_URL and DROVER_DATA_DIR.');
    return { result, settings: config.DROVER_NATS_URL ? null : DEFAULT_SETTINGS };
  }

  const database = new ReadModel(url);
  try {
    await database.check();
    const { seq } = await database.checkpoint();
    return { result: ok(`${place} holds ${seq} events.`), settings: await database.settings() };
  } catch (error) {
    const result =
      error instanceof Unavailable
        ? warning(`${place} answers. ${error.message}`, 'Start Drover, which makes its tables.')
        : failed(messageOf(error));
    return { result, settings: null };
  } finally {
    await database.close();
  }
}

/** Either way, a release that Drover refuses throws `SetupError`. */
export async function checkNats({ DROVER_NATS_URL: url }: Config): Promise<CheckResult> {
  if (url === undefined) {
    return ok(
      `nats-server ${installedNatsServer().version} is installed, and Drover starts it itself.`,
    );
  }
  const bus = await Bus.connect({ url, name: 'cli' });
  const { version = 'unknown', jetstream = false } = bus.server ?? {};
  await bus.close();
  return jetstream
    ? ok(`nats-server ${version} answers at DROVER_NATS_URL, with JetStream.`)
    : failed(`nats-server ${version} answers, but has no JetStream.`, 'Start it with --jetstream.');
}
