import { createHash, randomBytes, timingSafeEqual } from 'node:crypto';
import type { Config } from './config';

/** A launched worker's token. It names the one instance that the worker may speak for. */
export const newInstanceToken = (uuid: string): string =>
  `${uuid}.${randomBytes(32).toString('base64url')}`;

/** The instance that a token claims to speak for, or null if it is of another kind. */
export const instanceOfToken = (token: string): string | null =>
  /^([\w-]{1,64})\.[\w-]{43}$/.exec(token)?.[1] ?? null;

/** The prefix lets a secret scanner know it, and a gateway turn others away without asking the log. */
export const newApiToken = (): string => `drover_${randomBytes(32).toString('base64url')}`;

export const isApiToken = (token: string): boolean => /^drover_[\w-]{43}$/.test(token);

/** All that the log keeps of a token. It is enough to know the token again, on any machine. */
export const tokenHash = (token: string): string =>
  createHash('sha256').update(token).digest('base64url');

export function sameSecret(given: string, expected: string): boolean {
  const [one, other] = [Buffer.from(given), Buffer.from(expected)];
  return one.length === other.length && timingSafeEqual(one, other);
}

/** Shorter texts would match ordinary words. */
const SHORTEST_SECRET = 8;

/** Replaces every configured secret, and any others, in a text that is about to be logged or stored. */
export function secretRedactor(config: Config, others: string[] = []): (text: string) => string {
  const stores = [config.DROVER_NATS_URL, config.DROVER_DATABASE_URL, config.DROVER_CURIO_URL];
  const proxies = [config.HTTPS_PROXY, config.HTTP_PROXY, config.https_proxy, config.http_proxy];
  const urls = [...stores, ...proxies];
  const passwords = urls.flatMap((url) => [...(url ?? '').matchAll(/\/\/[^:@/]*:([^@]+)@/g)]);
  const secrets = [
    config.DROVER_ADMIN_TOKEN,
    config.DROVER_VIEWER_TOKEN,
    config.DROVER_API_TOKEN,
    config.DROVER_JOIN_TOKEN,
    config.DROVER_OWN_TOKEN,
    /-p +(\S+)/.exec(config.DROVER_IMAGE_LOGIN ?? '')?.[1],
    config.VAST_API_KEY,
    config.OPENAI_API_KEY,
    config.DROVER_WEBHOOK_URL,
    config.DROVER_PING_URL,
    ...passwords.map(([, password]) => password),
    ...others,
  ].filter((secret): secret is string => secret !== undefined && secret.length >= SHORTEST_SECRET);
  return (text) => secrets.reduce((clean, secret) => clean.replaceAll(secret, '[secret]'), text);
}

/** The second form is for a password that holds a slash. A port is none. */
const URL_CREDENTIALS = /\/\/(?:[^\s/"]+|[^\s/":@]{1,64}:(?!\d+\/)[^\s"@]{1,256})@/g;
/** An error may name a path alone, with no scheme or host. */
const URL_QUERY = /(\/[^\s/?#"]*[?#])[^\s"]+/g;

/** For a host's text. Any URL in it may be signed, by a key that Drover has never seen. */
export const withoutUrlSecrets = (text: string): string =>
  text.replace(URL_CREDENTIALS, '//[secret]@').replace(URL_QUERY, '$1[secret]');
