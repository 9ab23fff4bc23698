import type { Transport } from '@drover/api';
import type { IncomingMessage } from 'node:http';
import { Readable } from 'node:stream';
import { json, text } from 'node:stream/consumers';

/** In place of fetch, which takes as long to start as all the rest of a command. */
export const overNodeHttp: Transport = async (url, { body, ...options }) => {
  const isSecure = new URL(url).protocol === 'https:';
  const { request } = await (isSecure ? import('node:https') : import('node:http'));
  const response = await new Promise<IncomingMessage>((resolve, reject) => {
    const headers = {
      ...options.headers,
      ...(body && { 'content-length': Buffer.byteLength(body) }),
    };
    request(url, { ...options, headers }, resolve)
      .on('error', reject)
      .end(body);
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
