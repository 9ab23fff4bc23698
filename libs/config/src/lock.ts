import { execFileSync } from 'node:child_process';
import { randomInt, randomUUID } from 'node:crypto';
import {
  closeSync,
  constants,
  mkdirSync,
  openSync,
  readdirSync,
  renameSync,
  rmSync,
} from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';

const HELD = '.held';

/**
 * Waits to be the only holder of the lock in `folder`, and returns the descriptor that holds it,
 * or nothing if another holder outlasts `waitMs`.
 *
 * A holder keeps a named pipe open. Unlike a pid file, that cannot go stale or name another process
 * after a reboot, and a child that inherits the descriptor holds the lock until it has exited.
 */
export async function acquireLock(folder: string, waitMs: number): Promise<number | undefined> {
  mkdirSync(folder, { recursive: true, mode: 0o700 });
  const deadline = Date.now() + waitMs;
  do {
    // Claim first and look second: two that start together may both yield, but never both win.
    const claim = join(folder, randomUUID());
    execFileSync('mkfifo', [claim]);
    const descriptor = openSync(claim, constants.O_RDONLY | constants.O_NONBLOCK);
    renameSync(claim, claim + HELD);
    if (!heldByOthers(folder, claim + HELD)) return descriptor;
    closeSync(descriptor);
    await sleep(randomInt(30, 150));
  } while (Date.now() < deadline);
  return undefined;
}

export const isLocked = (folder: string): boolean => claimsIn(folder).some(hasReader);

const claimsIn = (folder: string): string[] =>
  readdirSync(folder)
    .filter((name) => name.endsWith(HELD))
    .map((name) => join(folder, name));

function heldByOthers(folder: string, own: string): boolean {
  const others = claimsIn(folder).filter((pipe) => pipe !== own);
  const abandoned = others.filter((pipe) => !hasReader(pipe));
  for (const pipe of abandoned) rmSync(pipe, { force: true });
  return abandoned.length < others.length;
}

function hasReader(pipe: string): boolean {
  try {
    closeSync(openSync(pipe, constants.O_WRONLY | constants.O_NONBLOCK));
    return true;
  } catch (error) {
    const { code } = error as NodeJS.ErrnoException;
    if (code === 'ENXIO' || code === 'ENOENT') return false;
    throw error;
  }
}
