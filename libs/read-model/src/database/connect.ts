import { messageOf, pause } from '@drover/bus';
import { SetupError } from '@drover/config';
import sqlite3 from 'sqlite3';
import { DataSource, MigrationExecutor, type DataSourceOptions } from 'typeorm';
import { MIGRATIONS } from './migrations';
import { CheckpointRow, TABLES } from './rows';
import { isDamage, prepareFile, sqlitePath } from './sqlite-file';

const TIMEOUT_MS = 5000;
/** Any number will do, as long as every replica uses the same. */
const MIGRATION_LOCK = 0x64726f76;

/** Where the database is, with no password. */
export function locationOf(url: string): string {
  if (!URL.canParse(url)) return sqlitePath(url) ?? 'an address that is not a URL';
  const { host, pathname } = new URL(url);
  return sqlitePath(url) ?? `${host}${pathname}`;
}

/** A connection of its own for SQLite, a pool for PostgreSQL. Throws `SetupError`. */
export async function connect(url: string, longestQueryMs = TIMEOUT_MS): Promise<DataSource> {
  const giveUpAt = performance.now() + TIMEOUT_MS;
  const path = sqlitePath(url);
  for (;;) {
    try {
      if (path !== null) prepareFile(path);
      return await new DataSource(optionsFor(url, longestQueryMs)).initialize();
    } catch (error) {
      // SQLite does not wait for another connection that is switching a new file to WAL.
      const isBusy = messageOf(error).includes('SQLITE_BUSY');
      if (!isBusy || performance.now() > giveUpAt) throw cannotUse(url, error);
      await pause(20);
    }
  }
}

export function cannotUse(url: string, error: unknown): SetupError {
  const advice = isDamage(error)
    ? 'A running Drover makes it again from the log'
    : 'Check DROVER_DATABASE_URL';
  const failure = new SetupError(
    `Cannot use the database at ${locationOf(url)} (${causeOf(error)}). ${advice}.`,
  );
  return Object.assign(failure, { cause: error });
}

/** A host with several addresses fails with one error for each, and no message of its own. */
export const causeOf = (error: unknown): string =>
  messageOf(error instanceof AggregateError ? error.errors[0] : error);

/** All in one transaction under a lock, so that replicas may start together. */
export async function migrate(source: DataSource): Promise<void> {
  const runner = source.createQueryRunner();
  const executor = new MigrationExecutor(source, runner);
  executor.transaction = 'none';
  try {
    if (source.options.type === 'sqlite') await runner.query('BEGIN IMMEDIATE');
    else await runner.query(`BEGIN; SELECT pg_advisory_xact_lock(${MIGRATION_LOCK})`);
    await executor.executePendingMigrations();
    await runner.query('COMMIT');
  } catch (error) {
    await runner.query('ROLLBACK').catch(() => undefined);
    throw error;
  } finally {
    await runner.release();
  }
}

function optionsFor(url: string, longestQueryMs: number): DataSourceOptions {
  const schema = {
    entities: [CheckpointRow, ...TABLES],
    migrations: MIGRATIONS,
    migrationsTableName: 'drover_migrations',
  };
  const database = sqlitePath(url);
  if (database !== null) {
    // TypeORM asks for the verbose driver, which formats the parameters of every statement.
    const driver = { verbose: () => sqlite3 };
    return {
      ...schema,
      type: 'sqlite',
      driver,
      database,
      enableWAL: true,
      busyTimeout: TIMEOUT_MS,
    };
  }
  return {
    ...schema,
    type: 'postgres',
    url,
    applicationName: 'drover',
    installExtensions: false,
    connectTimeoutMS: TIMEOUT_MS,
    poolSize: 5,
    extra: {
      keepAlive: true,
      query_timeout: longestQueryMs,
      // After a failover, a connection to the old server can hang for a quarter of an hour.
      maxLifetimeSeconds: 60,
      // A paused projector must not keep its successor locked out.
      idle_in_transaction_session_timeout: TIMEOUT_MS,
    },
  };
}
