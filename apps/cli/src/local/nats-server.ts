import { requireSafeServer } from '@drover/bus';
import { SetupError } from '@drover/config';
import { execFileSync } from 'node:child_process';
import { randomBytes } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import { findProgram } from './find-program';
import { launchNats } from './nats-process';

const RESTART_PAUSE_MS = 1000;
const STOP_PATIENCE_MS = 30_000;

export interface NatsServerOptions {
  /** Gets the `jetstream` store, and the server's own files as `nats-server.*`. */
  dataDir: string;
  onWarning?: (message: string) => void;
}

export interface NatsServer {
  /** Holds the credentials, so keep it out of logs. */
  url: string;
  stop(): Promise<void>;
}

/** Drover's own nats-server. If it dies it is restarted at the same URL, until `stop`. */
export async function startNatsServer(options: NatsServerOptions): Promise<NatsServer> {
  const { dataDir, onWarning } = options;
  const { binary } = ownServer();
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
      const force = setTimeout(() => server.signal('KILL'), STOP_PATIENCE_MS);
      await supervised;
      clearTimeout(force);
    },
  };
}

/** It is judged before it runs, since a release that loses streams must not open the store. */
export function ownServer(): { binary: string; version: string } {
  const binary = findProgram('nats-server');
  if (!binary) {
    throw new SetupError(
      'nats-server is not installed. Put 2.10.27 or later (https://nats.io/download) on your PATH, or set DROVER_NATS_URL.',
    );
  }
  const said = execFileSync(binary, ['--version'], { encoding: 'utf8' });
  const version = /\d+\.\d+\.\d+/.exec(said)?.[0] ?? said.trim();
  requireSafeServer(version);
  return { binary, version };
}
