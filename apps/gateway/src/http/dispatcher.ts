import { activeReplica, postToReplica, Unavailable, type Bus } from '@drover/bus';
import type { IncomingMessage } from 'node:http';

const TIMEOUT_MS = 5000;

/** Asks the active dispatcher over HTTP. Resolves when its answer begins: 200 or 404. */
export async function askDispatcher(bus: Bus, path: string, body = {}): Promise<IncomingMessage> {
  const peer = await activeReplica(bus.leases, 'dispatcher');
  if (!peer) throw new Unavailable('The dispatcher is not running.');
  const slow = new AbortController();
  const timer = setTimeout(() => slow.abort(), TIMEOUT_MS);
  const response = await postToReplica(peer, path, [JSON.stringify(body)], {
    signal: slow.signal,
  }).finally(() => clearTimeout(timer));
  if (response.statusCode === 200 || response.statusCode === 404) return response;
  response.destroy();
  throw new Unavailable('The dispatcher is handing over.');
}
