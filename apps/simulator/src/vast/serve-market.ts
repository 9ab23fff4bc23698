import { randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { createServer, type IncomingMessage, type ServerResponse } from 'node:http';
import type { AddressInfo } from 'node:net';
import { text } from 'node:stream/consumers';
import { bodyText, isSilence, replyTo, type CannedReply, type Failure } from '../market/faults';
import type { Market } from '../market/market';
import { VastApi } from './vast-api';

export interface ServedMarket {
  /** For VAST_URL. */
  url: string;
  /** For VAST_API_KEY. */
  key: string;
  model: Market;
  close: () => Promise<void>;
}

/** By default, a free loopback port and a random key. */
export interface ServeOptions {
  host?: string;
  port?: number;
  key?: string;
}

/** Serves a market in vast.ai's protocol, on the real clock. */
export async function serveMarket(
  model: Market,
  options: ServeOptions = {},
): Promise<ServedMarket> {
  const { host = '127.0.0.1', port = 0, key = randomBytes(32).toString('hex') } = options;
  const api = new VastApi(model, key);
  const server = createServer((request, response) => {
    void answer(api, request)
      .catch((): Failure => 'invalid_args')
      .then((reply) => send(response, reply));
  });
  // Closing an idle connection as a client reuses it would be a fault that nobody injected.
  server.keepAliveTimeout = 0;
  await once(server.listen(port, host), 'listening');

  const close = () =>
    new Promise<void>((resolve) => {
      server.close(() => resolve());
      server.closeAllConnections();
    });
  return { url: `http://127.0.0.1:${(server.address() as AddressInfo).port}`, key, model, close };
}

async function answer(api: VastApi, request: IncomingMessage): Promise<CannedReply | Failure> {
  const body = await text(request);
  return api.respond(Date.now(), {
    method: request.method ?? 'GET',
    url: new URL(request.url ?? '/', `http://${request.headers.host ?? '127.0.0.1'}`),
    key: request.headers.authorization?.replace(/^Bearer /, '') ?? null,
    body: JSON.parse(body || '{}'),
  });
}

function send(response: ServerResponse, outcome: CannedReply | Failure): void {
  if (outcome === 'drop') response.destroy();
  if (outcome === 'endless_reply') response.writeHead(200).write('{"instances": [');
  if (isSilence(outcome)) return;
  const reply = replyTo(outcome);
  const type = typeof reply.body === 'string' ? 'text/html' : 'application/json';
  response.writeHead(reply.status, { 'content-type': type, ...reply.headers }).end(bodyText(reply));
}
