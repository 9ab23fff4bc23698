import { currentEnv, isLoopbackUrl, PROXY_VARIABLES, proxyUrl, SetupError } from '@drover/config';
import type { Env } from '@drover/config';
import { BlockList, isIP } from 'node:net';

/** The proxy through which a URL is called, or null. Loopback never has one. */
export function proxyFor(address: string | URL, given?: Env): string | null {
  const url = new URL(address);
  if (isLoopbackUrl(url.href)) return null;
  const env = given ?? currentEnv(PROXY_VARIABLES);
  const spelling = (name: string) => (env[name.toLowerCase()]?.trim() ? name.toLowerCase() : name);
  const name = spelling(url.protocol === 'https:' ? 'HTTPS_PROXY' : 'HTTP_PROXY');
  const proxy = env[name]?.trim();
  const exceptions = env[spelling('NO_PROXY')]?.toLowerCase().match(/[^\s,]+/g) ?? [];
  if (!proxy || exceptions.some((exception) => covers(exception, url))) return null;

  const { data, error } = proxyUrl.safeParse(proxy);
  if (error) throw new SetupError(`${name} ${error.issues[0]?.message ?? ''}.`);
  return data;
}

const bare = (host: string): string => host.replace(/^\[|\]$/g, '');
const family = (ip: string) => (isIP(ip) === 6 ? 'ipv6' : 'ipv4');

/** As curl and Go read NO_PROXY: `*`, a domain with all below it, an address or a range. */
function covers(exception: string, url: URL): boolean {
  if (exception === '*') return true;
  const host = bare(url.hostname);
  const [, named = exception, port] = /^(\[.*\]|[^:]*):(\d+)$/.exec(exception) ?? [];
  if (port && port !== (url.port || (url.protocol === 'https:' ? '443' : '80'))) return false;

  const [, network = '', bits = '128'] = /^(.*?)(?:\/(\d+))?$/.exec(bare(named)) ?? [];
  if (!isIP(network)) return !isIP(host) && `.${host}`.endsWith(named.replace(/^\*?\.?/, '.'));
  const range = new BlockList();
  range.addSubnet(network, Math.min(Number(bits), isIP(network) === 6 ? 128 : 32), family(network));
  return isIP(host) > 0 && range.check(host, family(host));
}
