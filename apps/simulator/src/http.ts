import { SECOND } from '@drover/fleet';

export interface HttpReply {
  status: number;
  text: string;
}

export interface HttpCall {
  method?: 'POST' | 'DELETE';
  token: string;
  /** A string is sent as text, an object as JSON. */
  body?: string | object;
  headers?: Record<string, string>;
}

const TIMEOUT = 10 * SECOND;

/** Null when no reply comes, or the signal aborts. */
export async function call(
  url: string,
  details: HttpCall,
  signal: AbortSignal,
): Promise<HttpReply | null> {
  if (signal.aborted) return null;
  const { method = 'POST', token, body, headers } = details;
  const json = typeof body === 'object';

  // AbortSignal.any would do, but on Node 20 it grows for as long as the outer signal lives.
  const request = new AbortController();
  const abort = () => request.abort();
  const timer = setTimeout(abort, TIMEOUT);
  signal.addEventListener('abort', abort);
  try {
    const response = await fetch(url, {
      method,
      headers: {
        authorization: `Bearer ${token}`,
        ...(json && { 'content-type': 'application/json' }),
        ...headers,
      },
      body: json ? JSON.stringify(body) : body,
      signal: request.signal,
    });
    return { status: response.status, text: await response.text() };
  } catch {
    return null;
  } finally {
    clearTimeout(timer);
    signal.removeEventListener('abort', abort);
  }
}
