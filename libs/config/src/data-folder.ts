import { randomBytes } from 'node:crypto';
import {
  chmodSync,
  existsSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  renameSync,
  statSync,
  writeFileSync,
} from 'node:fs';
import { join } from 'node:path';
import { SetupError, type Config } from './config';
import type { Endpoint } from './environment';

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
      makePrivate(join(folder, name));
    }
  } catch (error) {
    throw new SetupError(`DROVER_DATA_DIR cannot be used: ${(error as Error).message}`);
  }
}

function makePrivate(path: string): void {
  const info = statSync(path, { throwIfNoEntry: false });
  if (!info) return;
  // A backup from root's cron would leave files in the store that Drover could not open.
  if (info.uid !== process.getuid?.()) {
    throw new Error(`${path} belongs to the user with id ${info.uid}. Run this as that user.`);
  }
  if (info.mode & 0o077) chmodSync(path, info.mode & 0o700);
}

export const generatedPath = (config: Config, name: Generated): string =>
  join(config.DROVER_DATA_DIR, GENERATED[name].file);

/** The value from the environment, else from the data folder. */
export function readGenerated(config: Config, name: Generated): string | undefined {
  const path = generatedPath(config, name);
  return config[name] ?? (existsSync(path) ? readFileSync(path, 'utf8').trim() : undefined);
}

export function saveGenerated(config: Config, name: Generated, value: string): string {
  const path = generatedPath(config, name);
  writeFileSync(`${path}.new`, `${value}\n`, { mode: 0o600, flush: true });
  renameSync(`${path}.new`, path);
  return value;
}

/** Fills in the secrets that the environment leaves open. */
export function withDataFolder(config: Config): Config {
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
