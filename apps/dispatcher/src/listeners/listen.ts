import { messageOf } from '@drover/bus';
import { endpointText, SetupError, type Endpoint } from '@drover/config';
import { once } from 'node:events';
import { chmod, lstat, rm } from 'node:fs/promises';
import { createConnection, type AddressInfo, type Server, type Socket } from 'node:net';

/** macOS's limit. Node would cut a longer path short, and listen where nobody calls. */
export const LONGEST_SOCKET_PATH = 103;
/** A Curio node that loses power says nothing, and its calls would wait for ever. */
const KEEP_ALIVE_MS = 30_000;

export interface Listener {
  /** With the port that it got. */
  endpoint: Endpoint;
  close(): Promise<void>;
}

/** Throws a `SetupError` that names the variable. */
export async function listen(server: Server, at: Endpoint, variable: string): Promise<Listener> {
  const sockets = new Set<Socket>();
  server.on('connection', (socket) => {
    sockets.add(socket.setKeepAlive(true, KEEP_ALIVE_MS));
    socket.once('close', () => sockets.delete(socket));
  });
  try {
    if ('path' in at) await removeStaleSocket(at.path);
    await once(server.listen(at), 'listening');
    // So that Curio can run as another user of the same group.
    if ('path' in at) await chmod(at.path, 0o660);
  } catch (error) {
    const isTaken = (error as NodeJS.ErrnoException).code === 'EADDRINUSE';
    const why = isTaken ? 'is in use' : `cannot be opened (${messageOf(error)})`;
    throw new SetupError(`${endpointText(at)} ${why}. Choose another address with ${variable}.`);
  }
  return {
    endpoint: 'path' in at ? at : { ...at, port: (server.address() as AddressInfo).port },
    async close() {
      const closed = once(server.close(), 'close');
      for (const socket of sockets) socket.destroy();
      await closed;
    },
  };
}

/** Removes a socket that a crash left behind. */
async function removeStaleSocket(path: string): Promise<void> {
  if (Buffer.byteLength(path) > LONGEST_SOCKET_PATH) {
    throw new Error(`a socket's path may have ${LONGEST_SOCKET_PATH} bytes`);
  }
  if (!(await lstat(path).catch(() => null))?.isSocket()) return;
  const probe = createConnection(path);
  await once(probe, 'connect').catch(() => rm(path));
  probe.destroy();
}
