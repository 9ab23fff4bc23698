import type { Dispatcher } from 'undici';
import { ProxyFailure } from './failure';
import { proxyFor } from './proxy';

const agents = new Map<string, Dispatcher>();

/** `fetch` for every call that leaves Drover. Node's own ignores the proxy variables. */
export async function send(url: string | URL, init: RequestInit = {}): Promise<Response> {
  const proxy = proxyFor(url);
  if (proxy === null) return fetch(url, init);

  const undici = await import('undici');
  const dispatcher =
    agents.get(proxy) ??
    new undici.ProxyAgent({
      uri: proxy,
      // Most proxies allow a tunnel only to port 443.
      proxyTunnel: false,
      clientFactory: (origin, options) => namingFailures(new undici.Pool(origin, options)),
    });
  agents.set(proxy, dispatcher);
  return undici.fetch(url, { ...init, dispatcher });
}

/** Left alone, undici asks a proxy that hangs up for another tunnel, at once and for ever. */
function namingFailures(proxy: Dispatcher): Dispatcher {
  const connect = proxy.connect.bind(proxy);
  const tunnel = async (options: Dispatcher.ConnectOptions) => {
    const answer = await connect(options).catch((error: unknown) => {
      throw new ProxyFailure(
        `the proxy fails with ${(error as { code?: string }).code ?? 'an error'}`,
      );
    });
    if (answer.statusCode === 200) return answer;
    answer.socket.on('error', () => undefined).destroy();
    throw new ProxyFailure(`the proxy answers ${answer.statusCode}`);
  };
  return Object.assign(proxy, { connect: tunnel });
}

/** The wait in milliseconds that a Retry-After header asks for, in seconds or as a date. */
export function retryAfter(header: string | null, now = Date.now()): number | undefined {
  const seconds = Number(header);
  const ms = Number.isFinite(seconds) ? seconds * 1000 : Date.parse(header ?? '') - now;
  return ms > 0 ? ms : undefined;
}
