import { randomBytes } from 'node:crypto';
import {
  chmodSync,
  closeSync,
  existsSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  renameSync,
  rmSync,
  statSync,
  writeFileSync,
} from 'node:fs';
import { join } from 'node:path';
import { SetupError, type Config } from './config';
import type { Address, Endpoint } from './environment';
import { isLocked, acquireLock } from './lock';

/** What `drover up` makes for itself unless the environment gives it: its file, and its size. */
const GENERATED = {
  DROVER_ADMIN_TOKEN: { file: 'admin-token', bytes: 24 },
  // Kept outside the log too, so that a fleet that loses its log still knows its rentals.
  DROVER_FLEET_ID: { file: 'fleet-id', bytes: 4 },
} as const;
type Generated = keyof typeof GENERATED;

/** All that Drover writes in the folder, but for Curio's socket, which is the group's too. */
const PRIVATE =
  /^(jetstream$|spool$|drover\.lock$|admin-token|fleet-id|nats-server\.|read-model\.sqlite|running\.)/;

/** A folder that exists keeps its mode, since Curio may have to enter it. What it holds does not. */
export function prepareDataFolder({ DROVER_DATA_DIR: folder }: Config): void {
  try {
    mkdirSync(folder, { recursive: true, mode: 0o700 });
    for (const name of readdirSync(folder).filter((entry) => PRIVATE.test(entry))) {
      requireOwnedByUs(join(folder, name));
      makePrivate(join(folder, name));
    }
  } catch (error) {
    throw new SetupError(`DROVER_DATA_DIR cannot be used: ${(error as Error).message}`);
  }
}

function requireOwnedByUs(path: string): void {
  const uid = statSync(path, { throwIfNoEntry: false })?.uid;
  // A backup from root's cron would leave files in the store that Drover could not open.
  if (uid !== undefined && uid !== process.getuid?.()) {
    throw new Error(`${path} belongs to the user with id ${uid}. Run this as that user.`);
  }
}

/** Takes away the access of the group and of others, if the path exists and this user may. */
export function makePrivate(path: string): void {
  const info = statSync(path, { throwIfNoEntry: false });
  if (!info || !(info.isFile() || info.isDirectory()) || (info.mode & 0o077) === 0) return;
  if ([info.uid, 0].includes(process.getuid?.() ?? -1)) chmodSync(path, info.mode & 0o700);
}

/** Writing over an old file would keep that file's mode, and a crash could leave half of it. */
export function writePrivateFile(path: string, text: string): void {
  writeFileSync(`${path}.new`, text, { mode: 0o600, flush: true });
  renameSync(`${path}.new`, path);
}

export const generatedPath = (config: Config, name: Generated): string =>
  join(config.DROVER_DATA_DIR, GENERATED[name].file);

/** The value from the environment, else from the data folder. */
export function readGenerated(config: Config, name: Generated): string | undefined {
  const path = generatedPath(config, name);
  return config[name] ?? (existsSync(path) ? readFileSync(path, 'utf8').trim() : undefined);
}

export function saveGenerated(config: Config, name: Generated, value: string): string {
  writePrivateFile(generatedPath(config, name), `${value}\n`);
  return value;
}

/** Fills in the secrets that the environment leaves open. */
export function withGeneratedValues(config: Config): Config {
  const value = (name: Generated) =>
    readGenerated(config, name) ??
    saveGenerated(config, name, randomBytes(GENERATED[name].bytes).toString('hex'));
  return {
    ...config,
    DROVER_ADMIN_TOKEN: value('DROVER_ADMIN_TOKEN'),
    DROVER_FLEET_ID: value('DROVER_FLEET_ID'),
  };
}

export const databaseUrl = (config: Config): string =>
  config.DROVER_DATABASE_URL ?? `sqlite:${join(config.DROVER_DATA_DIR, 'read-model.sqlite')}`;

/** Curio sends no token, so by default only those who may enter the data folder can call. */
export const proofEndpoint = (config: Config): Endpoint =>
  config.DROVER_PROOF_LISTEN ?? { path: join(config.DROVER_DATA_DIR, 'proofs.sock') };

/** Where the other commands find the `drover up` that runs on a data folder. */
interface RunningDrover {
  /** With its password. Missing if the server is not the folder's own. */
  natsUrl?: string;
  /** An IP address, which may be the wildcard. */
  operators: Address;
}

const RUNNING_FILE = 'running.json';
/** The file outlives a crash, and its ports may then be anyone's. It counts only while this is held. */
const RUNNING_LOCK = 'running.lock';

/** For the holder of the folder's lock. Gives the function that undoes it. */
export async function registerRunningDrover(
  dataDir: string,
  running: RunningDrover,
): Promise<() => void> {
  const file = join(dataDir, RUNNING_FILE);
  writePrivateFile(file, JSON.stringify(running));
  const lock = await acquireLock(join(dataDir, RUNNING_LOCK), 0);
  return () => {
    if (lock !== undefined) closeSync(lock);
    rmSync(file, { force: true });
  };
}

export function findRunningDrover(dataDir: string): RunningDrover | undefined {
  try {
    if (!isLocked(join(dataDir, RUNNING_LOCK))) return undefined;
    return JSON.parse(readFileSync(join(dataDir, RUNNING_FILE), 'utf8')) as RunningDrover;
  } catch {
    // It has just stopped, or the folder is another user's.
    return undefined;
  }
}
