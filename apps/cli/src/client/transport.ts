import type { Transport } from '@drover/api';
import { proxyFor, send as sendThroughProxy } from '@drover/outgoing';
import type { IncomingMessage } from 'node:http';
import type { Socket } from 'node:net';
import { Readable } from 'node:stream';
import { json, text } from 'node:stream/consumers';

/** Gives the token for whatever has answered on this connection, or behind a proxy. Nothing has been sent yet. */
type TokenFor = (socket: Socket | null) => string | undefined;

/** In place of fetch, which takes as long to start as all the rest of a command. */
export const overNodeHttp =
  (tokenFor: TokenFor): Transport =>
  async (url, { body, ...options }) => {
    if (proxyFor(url) !== null) {
      const token = tokenFor(null);
      const headers = { ...options.headers, ...(token && { authorization: `Bearer ${token}` }) };
      return sendThroughProxy(url, { ...options, body, headers, redirect: 'manual' });
    }
    const isSecure = new URL(url).protocol === 'https:';
    const { request } = await (isSecure ? import('node:https') : import('node:http'));
    const response = await new Promise<IncomingMessage>((resolve, reject) => {
      const call = request(url, options, resolve).on('error', reject);
      function send(socket: Socket) {
        try {
          const token = tokenFor(socket);
          if (token) call.setHeader('authorization', `Bearer ${token}`);
          if (body) call.setHeader('content-length', Buffer.byteLength(body));
          call.end(body);
        } catch (error) {
          call.destroy(error as Error);
        }
      }
      call.once('socket', (socket) => {
        if (socket.connecting) socket.once('connect', () => send(socket));
        else send(socket);
      });
    });
    const status = response.statusCode ?? 0;
    // A reply that nobody reads would keep its connection, and so the process.
    if (status === 204) response.resume();
    return {
      status,
      ok: status >= 200 && status < 300,
      headers: { get: (name) => response.headers[name]?.toString() ?? null },
      json: () => json(response),
      text: () => text(response),
      get body() {
        return Readable.toWeb(response) as Response['body'];
      },
    };
  };
