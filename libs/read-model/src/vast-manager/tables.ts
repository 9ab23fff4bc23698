import { SetupError } from '@drover/config';
import { existsSync } from 'node:fs';
import { chmod, copyFile, mkdtemp, realpath, rm, stat } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { Database } from 'sqlite3';

export type RawRow = Readonly<Record<string, unknown>>;

export interface Table {
  columns: string[];
  rows: RawRow[];
}

/** What SQLite keeps beside a database and needs to read it. It rebuilds `-shm` by itself. */
const COMPANIONS = ['-wal', '-journal'];
const COPY_TRIES = 5;

/**
 * Every table of an SQLite file. Even a read-only connection creates files beside a database in
 * WAL mode, so this opens a private copy.
 */
export async function readTables(path: string): Promise<Map<string, Table>> {
  const folder = await mkdtemp(join(tmpdir(), 'drover-import-'));
  try {
    const copy = join(folder, 'state.db');
    await copyAtRest(await realpath(path), copy);
    return await tablesOf(copy);
  } catch (error) {
    throw new SetupError(`${path} ${complaintAbout(error as NodeJS.ErrnoException)}`);
  } finally {
    await rm(folder, { recursive: true, force: true });
  }
}

function complaintAbout({ code, message }: NodeJS.ErrnoException): string {
  if (code === 'ENOENT') return 'does not exist.';
  if (code === 'SQLITE_NOTADB') return "is not vast-manager's database: it is not an SQLite file.";
  if (code === 'SQLITE_CORRUPT') return 'is damaged or cut short. Copy it again.';
  return `cannot be read: ${message}.`;
}

/** A checkpoint between two of the copies would tear them, so they must all be of one moment. */
async function copyAtRest(source: string, copy: string): Promise<void> {
  if (!(await stat(source)).isFile()) throw new Error('it is not a file');
  for (let tries = 0; tries < COPY_TRIES; tries++) {
    const before = await fingerprint(source);
    for (const suffix of ['', ...COMPANIONS]) {
      await rm(copy + suffix, { force: true });
      if (!existsSync(source + suffix)) continue;
      await copyFile(source + suffix, copy + suffix);
      await chmod(copy + suffix, 0o600);
    }
    if (before === (await fingerprint(source))) return;
  }
  throw new Error('it keeps changing. Stop vast-manager first');
}

async function fingerprint(source: string): Promise<string> {
  const files = ['', ...COMPANIONS].map((suffix) => stat(source + suffix).catch(() => null));
  return (await Promise.all(files)).map((file) => file && [file.size, file.mtimeMs]).join(' ');
}

async function tablesOf(file: string): Promise<Map<string, Table>> {
  const database = await new Promise<Database>((resolve, reject) => {
    const opened: Database = new Database(file, (error) =>
      error ? reject(error) : resolve(opened),
    );
  });
  const all = <Row>(sql: string, ...values: string[]) =>
    new Promise<Row[]>((resolve, reject) => {
      database.all<Row>(sql, values, (error, rows) => (error ? reject(error) : resolve(rows)));
    });
  const names = async (sql: string, ...values: string[]) =>
    (await all<{ name: string }>(sql, ...values)).map(({ name }) => name);

  try {
    const [verdict] = await all<{ quick_check: string }>('PRAGMA quick_check(1)');
    if (verdict?.quick_check !== 'ok')
      throw new Error(`it is damaged (${verdict?.quick_check ?? ''})`);
    const tables = new Map<string, Table>();
    for (const name of await names(
      "SELECT name FROM sqlite_master WHERE type = 'table' AND name NOT GLOB 'sqlite_*'",
    )) {
      tables.set(name, {
        columns: await names('SELECT name FROM pragma_table_info(?)', name),
        rows: await all(`SELECT * FROM "${name.replaceAll('"', '""')}"`),
      });
    }
    return tables;
  } finally {
    await new Promise((resolve) => database.close(resolve));
  }
}
