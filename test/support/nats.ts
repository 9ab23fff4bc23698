import { randomUUID } from 'node:crypto';
import { launchNats } from '../../libs/runtime/src/local/nats-server';
import { programPath } from './programs';
import { removeDir, tempDir } from './temp';

export type TestNats = Awaited<ReturnType<typeof startNats>>;

/** A throw-away nats-server with JetStream. Its `url` holds a user and a password. */
export async function startNats({ syncAlways = false } = {}) {
  const binary = programPath('nats-server');
  const dataDir = tempDir('nats');
  const settings = {
    binary,
    dataDir,
    password: randomUUID(),
    syncAlways,
  };
  let server = await launchNats(settings);

  async function kill() {
    server.signal('KILL');
    await server.exited;
  }

  return {
    url: server.url,
    port: server.port,
    dataDir,
    /** Signal 9. The store stays. */
    kill,
    /** Comes back at the same URL with the same store, after a `kill` if it is still running. */
    async restart({ storeLimit = undefined } = {}) {
      await kill();
      server = await launchNats({ ...settings, storeLimit, port: server.port });
    },
    /** Comes back at the same URL with nothing. */
    async wipe() {
      await kill();
      removeDir(dataDir);
      server = await launchNats({ ...settings, port: server.port });
    },
    /** A clean stop, after which `restart` works too. */
    async shutDown() {
      server.signal('TERM');
      await server.exited;
    },
    /** Connections stay open, and nothing answers until `resume`. */
    pause: () => server.signal('STOP'),
    resume: () => server.signal('CONT'),
    async stop() {
      await kill();
      removeDir(dataDir);
    },
  };
}
