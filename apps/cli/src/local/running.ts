import type { Address } from '@drover/config';
import { closeSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { isLocked, lockStore } from './store-lock';

/** Where the other commands find the `drover up` that runs on a data folder. */
export interface Running {
  /** With its password. Missing if the server is not the folder's own. */
  natsUrl?: string;
  /** An IP address, which may be the wildcard. */
  operators: Address;
}

const FILE = 'running.json';
/** The file outlives a crash, and its ports may then be anyone's. It counts only while this is held. */
const LOCK = 'running.lock';

/** For the folder's holder. Gives the function that takes it back. */
export async function announce(dataDir: string, running: Running): Promise<() => void> {
  const file = join(dataDir, FILE);
  // Writing over an old file would keep that file's mode.
  rmSync(file, { force: true });
  writeFileSync(file, JSON.stringify(running), { mode: 0o600 });
  const lock = await lockStore(join(dataDir, LOCK), 0);
  return () => {
    if (lock !== undefined) closeSync(lock);
    rmSync(file, { force: true });
  };
}

export function runningOn(dataDir: string): Running | undefined {
  try {
    if (!isLocked(join(dataDir, LOCK))) return undefined;
    return JSON.parse(readFileSync(join(dataDir, FILE), 'utf8')) as Running;
  } catch {
    // It has just stopped, or the folder is another user's.
    return undefined;
  }
}
