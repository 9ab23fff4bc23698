import { messageOf } from '@drover/bus';
import { makePrivate } from '@drover/config';
import {
  existsSync,
  mkdirSync,
  realpathSync,
  renameSync,
  rmSync,
  statSync,
  writeFileSync,
} from 'node:fs';
import { dirname } from 'node:path';

export const sqlitePath = (url: string): string | null =>
  url.startsWith('sqlite:') ? url.replace(/^sqlite:(\/\/(?=\/))?/, '') : null;

/** SQLite checks no contents, so a damaged row may show only as text that is not JSON. */
export const isDamage = (error: unknown): boolean =>
  /SQLITE_(NOTADB|CORRUPT)|(in|after|of|valid) JSON\b/.test(messageOf(error));

/** SQLite keeps these beside the real file, and gives new ones its mode. */
const companionsOf = (file: string): string[] => [`${file}-wal`, `${file}-shm`];

/** Makes the file if it is missing, and keeps it and its companions from other users. */
export function prepareFile(path: string): void {
  mkdirSync(dirname(path), { recursive: true, mode: 0o700 });
  // Only if it is new: closing a file would drop the locks that this process has on it.
  if (!existsSync(path)) writeFileSync(path, '', { flag: 'a', mode: 0o600 });
  const file = realpathSync(path);
  for (const one of [file, ...companionsOf(file)]) makePrivate(one);
}

/** Changes when the file is deleted or replaced, which an open connection would never notice. */
export function inodeOf(url: string): bigint | null {
  const path = sqlitePath(url);
  if (path === null) return null;
  return statSync(path, { throwIfNoEntry: false, bigint: true })?.ino ?? null;
}

/**
 * Makes way for a new file, and says where the old one is now. Open connections do no harm: they
 * keep the old files, and SQLite writes and deletes nothing when it closes a moved database.
 */
export function setAside(path: string): string {
  const file = realpathSync(path);
  const aside = `${file}.damaged`;
  renameSync(file, aside);
  for (const companion of companionsOf(file)) rmSync(companion, { force: true });
  return aside;
}
