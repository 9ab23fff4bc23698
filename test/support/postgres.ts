import { execFile, execFileSync } from 'node:child_process';
import { chownSync, closeSync, openSync, readFileSync, realpathSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { promisify } from 'node:util';
import { Client } from 'pg';
import { spawnWithWatchdog } from '../../libs/runtime/src/local/programs';
import { eventually } from './eventually';
import { freePort } from './ports';
import { programPath } from './programs';
import { removeDir, tempDir } from './temp';

const SETTINGS = [
  'listen_addresses=127.0.0.1',
  'unix_socket_directories=',
  'fsync=off',
  'full_page_writes=off',
];

export type TestPostgres = Awaited<ReturnType<typeof startPostgres>>;

/** A throw-away PostgreSQL. Start one for a spec file, and create a database for each test. */
export async function startPostgres() {
  const binary = realpathSync(programPath('postgres'));
  const folder = tempDir('postgres');
  const [data, logFile] = [join(folder, 'data'), join(folder, 'log')];
  const user = unprivilegedUser();
  if (user) chownSync(folder, user.uid, user.gid);
  const asUser = { ...user, cwd: folder };

  await promisify(execFile)(
    join(dirname(binary), 'initdb'),
    ['-D', data, '-U', 'postgres', '-A', 'trust', '-E', 'UTF8', '--no-locale', '--no-sync'],
    asUser,
  );

  const port = await freePort();
  const urlOf = (database: string) => `postgres://postgres@127.0.0.1:${port}/${database}`;
  const url = urlOf('postgres');

  async function launch() {
    const output = openSync(logFile, 'w');
    const command = [binary, '-D', data, '-p', `${port}`, ...SETTINGS.flatMap((s) => ['-c', s])];
    const started = spawnWithWatchdog(command, { ...asUser, output, orphanSignal: 'QUIT' });
    closeSync(output);
    await eventually(() => started.isRunning() && query(url, 'SELECT 1'));
    if (started.isRunning()) return started;
    throw new Error(`PostgreSQL did not start:\n${readFileSync(logFile, 'utf8')}`);
  }

  let server = await launch();
  let databases = 0;

  async function kill() {
    server.signal('QUIT');
    await server.exited;
  }

  return {
    url,
    port,
    /** The URL of a new, empty database. */
    async createDatabase() {
      const name = `test_${++databases}`;
      await query(url, `CREATE DATABASE ${name}`);
      return urlOf(name);
    },
    /** Drops every connection and exits at once. The data stays. */
    kill,
    async restart() {
      await kill();
      server = await launch();
    },
    async stop() {
      await kill();
      removeDir(folder);
    },
  };
}

/** Runs SQL on a connection of its own, and returns the rows. */
export async function query(url: string, sql: string, values?: unknown[]) {
  const client = new Client(url);
  await client.connect();
  try {
    return (await client.query(sql, values)).rows;
  } finally {
    await client.end();
  }
}

// PostgreSQL refuses to run as root.
function unprivilegedUser() {
  if (process.getuid?.() !== 0) return undefined;
  const id = (flag: string) => Number(execFileSync('id', [flag, 'nobody'], { encoding: 'utf8' }));
  return { uid: id('-u'), gid: id('-g') };
}
