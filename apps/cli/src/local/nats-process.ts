import { closeSync, mkdirSync, openSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { lockStore } from './store-lock';
import { spawnTethered, type TetheredProcess } from './tethered-process';

/** Long enough for a killed Drover's server to flush its store and exit. */
const PREDECESSOR_PATIENCE_MS = 15_000;

export interface NatsProcessOptions {
  binary: string;
  dataDir: string;
  password: string;
  syncAlways: boolean;
  /** JetStream's storage limit. By default only the disk limits it. */
  storeLimit?: string;
  /** A free one by default. */
  port?: number;
}

export interface NatsProcess extends TetheredProcess {
  url: string;
  port: number;
  logFile: string;
}

/** One run of nats-server on loopback, alone on its store, ready for clients. */
export async function launchNats(options: NatsProcessOptions): Promise<NatsProcess> {
  const folder = resolve(options.dataDir);
  const configFile = join(folder, 'nats-server.conf');
  const logFile = join(folder, 'nats-server.log');
  mkdirSync(folder, { recursive: true, mode: 0o700 });

  const lock = await lockStore(join(folder, 'nats-server.lock'), PREDECESSOR_PATIENCE_MS);
  if (lock === undefined) {
    throw new Error(
      `Another nats-server is using ${folder} (its pid is in nats-server.pid there). ` +
        'Stop that Drover, or set DROVER_DATA_DIR to another folder.',
    );
  }

  let server: TetheredProcess;
  try {
    // Writing over an old file would keep that file's mode.
    rmSync(configFile, { force: true });
    writeFileSync(configFile, configuration(folder, options), { mode: 0o600 });
    const output = openSync(logFile, 'w', 0o600);
    server = spawnTethered([options.binary, '--config', configFile], { output, holds: lock });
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
async function portOnceReady(server: TetheredProcess, logFile: string): Promise<number> {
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
