import { Socket } from 'node:net';
import { Client, DatabaseError, escapeIdentifier } from 'pg';
import { hostsIn, type CurioHost } from './hosts';
import { Snapshot } from './snapshot';

export interface CurioOptions {
  /** `postgres://…`, with one host or several. */
  url: string;
  schema?: string;
  /** For connecting, and for each query. */
  timeoutMs?: number;
}

// The server asks for the transaction to be repeated, as YugabyteDB does after a change of schema.
const RESTART_READ = '40001';
const ATTEMPTS = 3;

/** Curio's database: whichever of its hosts answers, starting with the one that last did. */
export class CurioDatabase {
  private hosts: CurioHost[];
  private readonly schema: string;
  private readonly timeoutMs: number;

  constructor({ url, schema = 'curio', timeoutMs = 5000 }: CurioOptions) {
    this.hosts = hostsIn(url);
    this.schema = schema;
    this.timeoutMs = timeoutMs;
  }

  async read<T>(work: (snapshot: Snapshot) => Promise<T>, signal?: AbortSignal): Promise<T> {
    const failures: string[] = [];
    for (const host of this.hosts) {
      signal?.throwIfAborted();
      try {
        const result = await retryingRestarts(() => this.readFrom(host, work, signal));
        this.hosts = [host, ...this.hosts.filter((other) => other !== host)];
        return result;
      } catch (error) {
        failures.push(`${host.name}: ${this.explain(error)}`);
      }
    }
    throw new Error(`Cannot read Curio's database. ${failures.join(' ')}`);
  }

  // A connection for each read: reads are half a minute apart, and an idle one dies unnoticed.
  private async readFrom<T>(
    host: CurioHost,
    work: (snapshot: Snapshot) => Promise<T>,
    signal?: AbortSignal,
  ): Promise<T> {
    const socket = new Socket();
    const hangUp = () => socket.destroy();
    const client = new Client({
      connectionString: host.url,
      application_name: 'drover',
      stream: () => socket,
      connectionTimeoutMillis: this.timeoutMs,
      // The server's own limit comes first. This one is for a server that has gone silent.
      query_timeout: 2 * this.timeoutMs,
    });
    // The query in flight, or the next one, fails with the same error.
    client.on('error', () => undefined);
    signal?.addEventListener('abort', hangUp);
    try {
      await client.connect();
      // With row_security off, a policy that would hide rows is an error instead.
      await client.query(`
        BEGIN ISOLATION LEVEL ${await isolationFor(client)} READ ONLY DEFERRABLE;
        SET LOCAL statement_timeout = ${this.timeoutMs};
        SET LOCAL row_security = off;
        SET LOCAL search_path = ${escapeIdentifier(this.schema)}`);
      const result = await work(new Snapshot(client));
      await client.query('COMMIT');
      return result;
    } finally {
      signal?.removeEventListener('abort', hangUp);
      // Say goodbye, but wait for no answer.
      void client.end();
      hangUp();
    }
  }

  private explain(error: unknown): string {
    const { message, code } = error as NodeJS.ErrnoException;
    switch (code) {
      case '42P01':
        return (
          `${message} in schema "${this.schema}". Check DROVER_CURIO_SCHEMA, the database's ` +
          'name, and that this user has USAGE on the schema.'
        );
      case '42501':
        return `${message}. Grant this user SELECT on it, and BYPASSRLS if it has row security.`;
      default:
        // Node gives no message when every address of a name refuses.
        return `${message || (code ?? 'unknown error')}.`;
    }
  }
}

/**
 * YugabyteDB fails a read that meets a write too close in time, unless the transaction is
 * serializable and deferred. A PostgreSQL standby has no such level, and no such failure.
 */
async function isolationFor(client: Client): Promise<string> {
  const { rows } = await client.query<{ standby: boolean }>(
    'SELECT pg_is_in_recovery() AS standby',
  );
  return rows[0]?.standby ? 'REPEATABLE READ' : 'SERIALIZABLE';
}

async function retryingRestarts<T>(read: () => Promise<T>): Promise<T> {
  for (let attempt = 1; ; attempt++) {
    try {
      return await read();
    } catch (error) {
      const restart = error instanceof DatabaseError && error.code === RESTART_READ;
      if (!restart || attempt === ATTEMPTS) throw error;
    }
  }
}
