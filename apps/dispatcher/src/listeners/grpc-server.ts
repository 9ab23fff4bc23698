import { messageOf } from '@drover/bus';
import { CODE, frame, GrpcError, SERVICE, timeoutOf } from '@drover/cuzk';
import type { Log } from '@drover/runtime';
import {
  createServer,
  type Http2Server,
  type IncomingHttpHeaders,
  type ServerHttp2Stream,
} from 'node:http2';
import type { Readable } from 'node:stream';

export interface Unary {
  stream: AsyncIterable<Buffer>;
  timeout_ms: number | null;
  /** Aborts when the caller has gone, or its time is up. */
  signal: AbortSignal;
}

/** Gives its encoded reply, or throws `GrpcError`. */
export type Method = (call: Unary) => Promise<Uint8Array>;
type Methods = Record<string, Method>;

/** How much of each call may be on its way. It bounds the memory that a burst of calls takes. */
const WINDOW_BYTES = 64 * 1024;
const LONGEST_PAUSE_IN_A_MESSAGE_MS = 30_000;
const LONGEST_TIMER_MS = 2 ** 31 - 1;
const GRPC = { ':status': 200, 'content-type': 'application/grpc' };

/** Unary gRPC on node:http2. The gRPC libraries would hold each whole message in memory. */
export function grpcServer(methods: Methods, log: Log): Http2Server {
  return createServer({ settings: { initialWindowSize: WINDOW_BYTES }, maxSessionMemory: 1000 })
    .on('session', (session) => session.setLocalWindowSize(64 * WINDOW_BYTES))
    .on('stream', (stream, headers) => {
      // A caller's reset is an error, and would end the process. The signal tells of it.
      stream.on('error', () => undefined);
      if (!/^application\/grpc($|[+;])/.test(headers['content-type'] ?? '')) {
        stream.respond({ ':status': 415 }, { endStream: true });
        return;
      }
      answer(methods, stream, headers).then(
        (reply) => succeed(stream, reply),
        (error: unknown) => {
          if (error instanceof GrpcError) {
            fail(stream, error);
            return;
          }
          if (isOpen(stream)) log.error({ err: error }, `A call failed: ${messageOf(error)}`);
          fail(
            stream,
            new GrpcError(CODE.internal, "Drover failed. The dispatcher's log says why."),
          );
        },
      );
    });
}

async function answer(methods: Methods, stream: ServerHttp2Stream, headers: IncomingHttpHeaders) {
  const path = headers[':path'] ?? '';
  const [, method] = Object.entries(methods).find(([name]) => path === `${SERVICE}/${name}`) ?? [];
  if (!method) {
    const served = Object.keys(methods).join(' and ');
    throw new GrpcError(CODE.unimplemented, `Drover serves ${served}, not ${path.slice(0, 100)}.`);
  }
  const timeout_ms = timeoutOf(headers['grpc-timeout']);
  const giveUp = (why: string) => () => fail(stream, new GrpcError(CODE.deadline_exceeded, why));
  const deadline =
    timeout_ms === null || timeout_ms > LONGEST_TIMER_MS
      ? undefined
      : setTimeout(giveUp("The call's time is up."), timeout_ms);
  stream.setTimeout(LONGEST_PAUSE_IN_A_MESSAGE_MS, giveUp('The message stopped arriving.'));
  stream.once('end', () => stream.setTimeout(0));

  const gone = new AbortController();
  stream.once('close', () => {
    clearTimeout(deadline);
    gone.abort();
  });
  return callWith(method, stream, { timeout_ms, signal: gone.signal });
}

/** A method that stops reading early must leave the stream open for the status. */
export async function callWith(method: Method, source: Readable, call: Omit<Unary, 'stream'>) {
  const stream = source.iterator({ destroyOnReturn: false });
  try {
    return await method({ ...call, stream });
  } finally {
    await stream.return?.();
  }
}

const isOpen = (stream: ServerHttp2Stream): boolean =>
  !stream.destroyed && !stream.closed && !stream.headersSent;

function succeed(stream: ServerHttp2Stream, reply: Uint8Array): void {
  if (!isOpen(stream)) return;
  stream.respond(GRPC, { waitForTrailers: true });
  stream.once('wantTrailers', () => stream.sendTrailers({ 'grpc-status': CODE.ok }));
  stream.end(frame(reply));
}

function fail(stream: ServerHttp2Stream, { code, message }: GrpcError): void {
  if (!isOpen(stream)) return;
  const text = message.replace(/[^ -$&-~]+/g, (odd) =>
    encodeURIComponent(Buffer.from(odd).toString()),
  );
  stream.respond({ ...GRPC, 'grpc-status': code, 'grpc-message': text }, { endStream: true });
  // Tells a caller that is still sending to stop, and drops what it has sent.
  stream.close();
  stream.resume();
}
