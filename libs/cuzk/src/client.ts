import type { Endpoint } from '@drover/config';
import { connect, type ClientHttp2Session, type IncomingHttpHeaders } from 'node:http2';
import { createConnection } from 'node:net';
import { unescape } from 'node:querystring';
import { CODE, frame, GrpcError, unframe } from './grpc';
import { ProveRequest, ProveResponse, SERVICE, Status, type Result, type Submit } from './messages';

/** Calls a daemon as Curio does, over one connection. For `doctor`, and the simulator's Curio. */
export class CuzkClient {
  private session: ClientHttp2Session | null = null;

  constructor(private readonly endpoint: Endpoint) {}

  async prove(submit: Partial<Submit>, signal?: AbortSignal): Promise<Result | null> {
    const reply = await this.call('Prove', ProveRequest.encode({ submit }), signal);
    return ProveResponse.decode(reply).result;
  }

  async status(signal?: AbortSignal): Promise<Status> {
    return Status.decode(await this.call('GetStatus', new Uint8Array(), signal));
  }

  close(): void {
    this.session?.destroy();
  }

  private async call(method: string, message: Uint8Array, signal?: AbortSignal): Promise<Buffer> {
    const headers = { 'content-type': 'application/grpc', te: 'trailers' };
    const stream = this.connected().request(
      { ':method': 'POST', ':path': `${SERVICE}/${method}`, ...headers },
      { signal },
    );
    const said: IncomingHttpHeaders = {};
    for (const part of ['response', 'trailers']) {
      stream.on(part, (more: IncomingHttpHeaders) => Object.assign(said, more));
    }
    const body = Buffer.concat(await stream.end(frame(message)).toArray());
    const code = Number(said['grpc-status'] ?? CODE.unavailable);
    if (code === CODE.ok) return unframe(body);
    throw new GrpcError(code, unescape(String(said['grpc-message'] ?? 'The call broke off.')));
  }

  private connected(): ClientHttp2Session {
    if (this.session && !this.session.closed && !this.session.destroyed) return this.session;
    this.session = connect('http://localhost', {
      createConnection: () => createConnection(this.endpoint),
      // In megabytes. By default, a request's own body would count as too much.
      maxSessionMemory: 100_000,
    });
    // Each open call fails with the same error.
    return this.session.on('error', () => undefined);
  }
}
