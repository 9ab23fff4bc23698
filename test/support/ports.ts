import { randomInt } from 'node:crypto';
import { once } from 'node:events';
import { connect, createServer } from 'node:net';

/** Below the range from which the system gives out ports, which could take one at any moment. */
const FIRST_PORT = 10_000;
const PORTS_EACH = 2000;
const SHARES = 10;

// Each jest worker has its own share, and each spec file starts somewhere else in it.
const share = Number(process.env.JEST_WORKER_ID ?? 0) % SHARES;
let turn = randomInt(PORTS_EACH);

/** A loopback port that stays free until a test uses it. Where a server can take port 0, prefer that. */
export async function freePort(): Promise<number> {
  for (;;) {
    const port = FIRST_PORT + share * PORTS_EACH + (turn++ % PORTS_EACH);
    const server = createServer().listen(port, '127.0.0.1');
    const isFree = await once(server, 'listening').then(
      () => true,
      () => false,
    );
    if (!isFree) continue;
    await once(server.close(), 'close');
    // The one port in the range that fetch refuses to call.
    if (port !== 10_080) return port;
  }
}

export function isListening(port: number): Promise<boolean> {
  const socket = connect(port, '127.0.0.1');
  return once(socket, 'connect')
    .then(
      () => true,
      () => false,
    )
    .finally(() => socket.destroy());
}
