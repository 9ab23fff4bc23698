import { failureOfCall, retryAfter, send } from '@drover/outgoing';

export interface Failure {
  /** Never holds the address, which is a secret. */
  problem: string;
  status?: number;
  retryAfterMs?: number;
}

const TIMEOUT_MS = 10_000;

/** One POST of JSON, or a GET without any. Null if it was accepted. */
export async function call(
  address: string,
  { json, signal }: { json?: unknown; signal?: AbortSignal } = {},
): Promise<Failure | null> {
  const timeout = AbortSignal.timeout(TIMEOUT_MS);
  try {
    const { url, headers } = withoutCredentials(address);
    if (json !== undefined) headers.set('content-type', 'application/json');
    const response = await send(url, {
      ...(json !== undefined && { method: 'POST', body: JSON.stringify(json) }),
      headers,
      // A redirect would turn the POST into a GET, and its success would mean nothing.
      redirect: json === undefined ? 'follow' : 'manual',
      signal: signal ? AbortSignal.any([signal, timeout]) : timeout,
    });
    await response.body?.cancel().catch(() => undefined);
    if (response.ok) return null;
    const { status } = response;
    return {
      problem: `it answered ${status}`,
      status,
      retryAfterMs: retryAfter(response.headers.get('retry-after')),
    };
  } catch (error) {
    if (timeout.aborted) return { problem: 'it did not answer' };
    return { problem: `it ${failureOfCall(error).problem}` };
  }
}

/** `fetch` refuses a URL with a user in it. */
function withoutCredentials(address: string) {
  const url = new URL(address);
  const headers = new Headers();
  if (url.username || url.password) {
    const credentials = decodeURIComponent(`${url.username}:${url.password}`);
    headers.set('authorization', `Basic ${Buffer.from(credentials).toString('base64')}`);
    url.username = url.password = '';
  }
  return { url, headers };
}
