import { SECOND } from '@drover/fleet';
import { once } from 'node:events';
import type { Call, Reply } from './workers/calls';

const TIMEOUT = 10 * SECOND;

/** Carries calls to a server. A call has no reply when none comes, or the signal aborts. */
export const overHttp =
  (url: string, token: string, signal?: AbortSignal) =>
  async ({ path, body, headers }: Call, method = 'POST'): Promise<Reply> => {
    if (signal?.aborted) return null;
    // AbortSignal.any would do, but on Node 20 it grows for as long as the outer signal lives.
    const request = new AbortController();
    const abort = () => request.abort();
    const timer = setTimeout(abort, TIMEOUT);
    signal?.addEventListener('abort', abort);
    try {
      const response = await fetch(url.replace(/\/+$/, '') + path, {
        method,
        headers: { authorization: `Bearer ${token}`, ...headers },
        body: typeof body === 'string' ? body : JSON.stringify(body),
        signal: request.signal,
      });
      // On Node 20, an abort can leave the reading of a gzipped body pending for ever.
      const aborted = once(request.signal, 'abort').then(() => null);
      request.signal.throwIfAborted();
      const read = await Promise.race([response.arrayBuffer(), aborted]);
      if (!read) return null;
      const bytes = Buffer.from(read);
      const isJson = response.headers.get('content-type')?.includes('json');
      return { status: response.status, body: isJson ? JSON.parse(String(bytes)) : bytes };
    } catch {
      return null;
    } finally {
      clearTimeout(timer);
      signal?.removeEventListener('abort', abort);
    }
  };
