import { SetupError } from '@drover/config';
import { existsSync } from 'node:fs';
import { chmod, copyFile, mkdtemp, realpath, rm, stat } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { Database } from 'sqlite3';

export type RawRow = Readonly<Record<string, unknown>>;

export interface Table {
  columns: string[];
  /** Those that hold a value in some row. */
  filled: string[];
  size: number;
  /** One at a time, in the order of an SQL expression if one is given. */
  rows(orderBy?: string): AsyncGenerator<RawRow>;
}

/** Each row comes with its place in the table, from 1, under this name. */
export const ROW_NUMBER = 'drover_row_number';

/** What SQLite keeps beside a database and needs to read it. It rebuilds `-shm` by itself. */
const COMPANIONS = ['-wal', '-journal'];
const COPY_TRIES = 5;

/**
 * Every table of an SQLite file. Even a read-only connection creates files beside a database in
 * WAL mode, so this opens a private copy.
 */
export async function withTables<T>(
  path: string,
  work: (tables: Map<string, Table>) => Promise<T>,
): Promise<T> {
  const folder = await mkdtemp(join(tmpdir(), 'drover-import-'));
  let database: Database | undefined;
  async function open() {
    const copy = join(folder, 'state.db');
    await copyConsistently(await realpath(path), copy);
    database = await connect(copy);
    return tablesOf(database);
  }
  try {
    const tables = await open().catch((error: unknown) => {
      throw new SetupError(`${path} ${problemOf(error as NodeJS.ErrnoException)}`);
    });
    return await work(tables);
  } finally {
    if (database) await new Promise((resolve) => database?.close(resolve));
    await rm(folder, { recursive: true, force: true });
  }
}

function problemOf({ code, message }: NodeJS.ErrnoException): string {
  if (code === 'ENOENT') return 'does not exist.';
  if (code === 'SQLITE_NOTADB') return "is not vast-manager's database: it is not an SQLite file.";
  if (code === 'SQLITE_CORRUPT') return 'is damaged or cut short. Copy it again.';
  return `cannot be read: ${message}.`;
}

/** A checkpoint between two of the copies would tear them, so they must all be of one moment. */
async function copyConsistently(source: string, copy: string): Promise<void> {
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

const connect = (file: string) =>
  new Promise<Database>((resolve, reject) => {
    const opened: Database = new Database(file, (error) =>
      error ? reject(error) : resolve(opened),
    );
  });

const quoted = (name: string): string => `"${name.replaceAll('"', '""')}"`;

async function tablesOf(database: Database): Promise<Map<string, Table>> {
  const query = promisify<string, string[], unknown[]>(database.all.bind(database));
  const all = <Row>(sql: string, ...values: string[]) => query(sql, values) as Promise<Row[]>;
  const names = async (sql: string, ...values: string[]) =>
    (await all<{ name: string }>(sql, ...values)).map(({ name }) => name);

  const [check] = await all<{ quick_check: string }>('PRAGMA quick_check(1)');
  if (check?.quick_check !== 'ok') throw new Error(`it is damaged (${check?.quick_check ?? ''})`);
  const tables = new Map<string, Table>();
  for (const name of await names(
    "SELECT name FROM sqlite_master WHERE type = 'table' AND name NOT GLOB 'sqlite_*'",
  )) {
    const columns = await names('SELECT name FROM pragma_table_info(?)', name);
    const counts = ['*', ...columns.map(quoted)].map((what, at) => `count(${what}) AS "${at}"`);
    const [counted = {}] = await all<Record<number, number>>(
      `SELECT ${counts.join()} FROM ${quoted(name)}`,
    );
    const numbered = `SELECT row_number() OVER () AS ${ROW_NUMBER}, * FROM ${quoted(name)}`;
    tables.set(name, {
      columns,
      filled: columns.filter((_, at) => counted[at + 1]),
      size: counted[0] ?? 0,
      rows: (orderBy) =>
        stream(database, orderBy ? `SELECT * FROM (${numbered}) ORDER BY ${orderBy}, 1` : numbered),
    });
  }
  return tables;
}

async function* stream(database: Database, sql: string): AsyncGenerator<RawRow> {
  const statement = database.prepare(sql);
  const next = promisify<RawRow | undefined>(statement.get.bind(statement));
  try {
    for (let row = await next(); row; row = await next()) yield row;
  } finally {
    await new Promise((resolve) => statement.finalize(resolve));
  }
}
