import { messageOf, type Borrower } from '@drover/bus';
import { sameSecret } from '@drover/config';
import { GrpcError } from '@drover/cuzk';
import { createServer, type IncomingMessage, type Server, type ServerResponse } from 'node:http';
import { json } from 'node:stream/consumers';
import { pipeline } from 'node:stream/promises';
import { constants, createGzip } from 'node:zlib';
import type { Active } from './prover';
import { callWith, type Method, type Unary } from './grpc-server';

interface PeerRoutes {
  token: string;
  active: () => Active | null;
  prove: (call: Unary, active: Active) => Promise<Uint8Array>;
  status: (active: Active) => object;
}

/** The default level takes six times as long, and saves a sixth. */
const GZIP = { level: constants.Z_BEST_SPEED, chunkSize: 256 * 1024 };

/** For gateways, which fetch jobs' inputs here, and for standbys, which pass on their calls. */
export function peerServer({ token, active: current, prove, status }: PeerRoutes): Server {
  async function serve(request: IncomingMessage, response: ServerResponse): Promise<void> {
    const active = current();
    if (!sameSecret(request.headers.authorization ?? '', `Bearer ${token}`)) {
      response.writeHead(401, { connection: 'close' }).end();
    } else if (!active) response.writeHead(503, { connection: 'close' }).end();
    else if (request.url === '/status') response.end(JSON.stringify(status(active)));
    else if (request.url === '/input') await sendInput(active, request, response);
    else await takeCall((call) => prove(call, active), request, response);
  }
  return createServer((request, response) => {
    serve(request, response).catch(() => response.destroy());
  });
}

async function sendInput(active: Active, request: IncomingMessage, response: ServerResponse) {
  const download = active.download((await json(request)) as Borrower);
  if (!download) return void response.writeHead(404).end();
  let sent = 0;
  const gzip = createGzip(GZIP).on('data', (chunk: Buffer) => (sent += chunk.length));
  await pipeline(download.chunks, gzip, response).finally(() => download.end(sent));
}

async function takeCall(prove: Method, request: IncomingMessage, response: ServerResponse) {
  const gone = new AbortController();
  response.once('close', () => gone.abort());
  const timeout_ms = Number(request.headers['x-timeout-ms']) || null;
  try {
    response.end(await callWith(prove, request, { timeout_ms, signal: gone.signal }));
  } catch (error) {
    if (!(error instanceof GrpcError)) throw error;
    response.writeHead(409, { 'grpc-status': error.code }).end(messageOf(error));
    request.resume();
  }
}
