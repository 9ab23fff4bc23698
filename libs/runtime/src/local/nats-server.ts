import { requireSafeServer } from '@drover/bus';
import { acquireLock, SetupError, writePrivateFile } from '@drover/config';
import { execFileSync } from 'node:child_process';
import { randomBytes } from 'node:crypto';
import { closeSync, mkdirSync, openSync, readFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { findProgram, spawnWithWatchdog, type WatchedProcess } from './programs';

const RESTART_PAUSE_MS = 1000;
const STOP_TIMEOUT_MS = 30_000;
/** Long enough for a killed Drover's server to flush its store and exit. */
const LOCK_WAIT_MS = 15_000;

interface NatsServerOptions {
  /** Gets the `jetstream` store, and the server's own files as `nats-server.*`. */
  dataDir: string;
  onWarning?: (message: string) => void;
}

/** Drover's own nats-server, restarted if it dies. Its URL stays the same, and holds a password. */
export async function startNatsServer({ dataDir, onWarning }: NatsServerOptions) {
  const { binary } = installedNatsServer();
  const settings = { binary, dataDir, syncAlways: true, password: randomBytes(24).toString('hex') };
  let server = await launchNats(settings);
  const stopping = new AbortController();
  const isWanted = () => !stopping.signal.aborted;

  async function supervise(): Promise<void> {
    await server.exited;
    while (isWanted()) {
      onWarning?.('nats-server is down. Restarting it.');
      await sleep(RESTART_PAUSE_MS);
      if (!isWanted()) return;
      try {
        server = await launchNats({ ...settings, port: server.port });
      } catch (error) {
        onWarning?.((error as Error).message);
      }
      if (!isWanted()) server.signal('TERM');
      await server.exited;
    }
  }
  const supervised = supervise();

  return {
    url: server.url,
    async stop() {
      stopping.abort();
      server.signal('TERM');
      const force = setTimeout(() => server.signal('KILL'), STOP_TIMEOUT_MS);
      await supervised;
      clearTimeout(force);
    },
  };
}

/** Checked before it runs, since a release that loses streams must not open the store. */
export function installedNatsServer(): { binary: string; version: string } {
  const binary = findProgram('nats-server');
  if (!binary) {
    throw new SetupError(
      'nats-server is not installed. Put 2.10.27 or later (https://nats.io/download) on your PATH, or set DROVER_NATS_URL.',
    );
  }
  const printed = execFileSync(binary, ['--version'], { encoding: 'utf8' });
  const version = /\d+\.\d+\.\d+/.exec(printed)?.[0] ?? printed.trim();
  requireSafeServer(version);
  return { binary, version };
}

interface NatsProcessOptions {
  binary: string;
  dataDir: string;
  password: string;
  syncAlways: boolean;
  /** JetStream's storage limit. By default only the disk limits it. */
  storeLimit?: string;
  /** A free one by default. */
  port?: number;
}

/** One run of nats-server on loopback, alone on its store, ready for clients. */
export async function launchNats(options: NatsProcessOptions) {
  const folder = resolve(options.dataDir);
  const configFile = join(folder, 'nats-server.conf');
  const logFile = join(folder, 'nats-server.log');
  mkdirSync(folder, { recursive: true, mode: 0o700 });

  const lock = await acquireLock(join(folder, 'nats-server.lock'), LOCK_WAIT_MS);
  if (lock === undefined) {
    throw new Error(
      `Another nats-server is using ${folder} (its pid is in nats-server.pid there). ` +
        'Stop that Drover, or set DROVER_DATA_DIR to another folder.',
    );
  }

  let server: WatchedProcess;
  try {
    writePrivateFile(configFile, configuration(folder, options));
    const output = openSync(logFile, 'w', 0o600);
    server = spawnWithWatchdog([options.binary, '--config', configFile], { output, holds: lock });
    closeSync(output);
  } finally {
    closeSync(lock);
  }

  const port = await portOnceReady(server, logFile);
  return { ...server, port, logFile, url: `nats://drover:${options.password}@127.0.0.1:${port}` };
}

/** The server's own limit would follow the free space, and refuse the streams their reservations. */
function configuration(folder: string, options: NatsProcessOptions): string {
  const { port, password, syncAlways, storeLimit = '1000TB' } = options;
  return `# Drover writes this file at every start.
host: 127.0.0.1
port: ${port ?? -1}
max_payload: 8MB
pid_file: ${JSON.stringify(join(folder, 'nats-server.pid'))}
authorization { user: drover, password: "${password}" }
jetstream {
  store_dir: ${JSON.stringify(folder)}
  max_file_store: ${storeLimit}
  ${syncAlways ? 'sync_interval: always' : ''}
}
`;
}

// There is no deadline, since checking a large store after a crash can take minutes.
async function portOnceReady(server: WatchedProcess, logFile: string): Promise<number> {
  while (server.isRunning()) {
    const log = readFileSync(logFile, 'utf8');
    const port = /client connections on 127\.0\.0\.1:(\d+)\n/.exec(log)?.[1];
    if (port && log.includes('Server is ready')) return Number(port);
    await sleep(10);
  }
  const lines = readFileSync(logFile, 'utf8').trim().split('\n');
  const cause = lines.find((line) => line.includes('[FTL]')) ?? lines.at(-1) ?? '';
  throw new Error(`nats-server did not start: ${cause} (see ${logFile})`);
}
