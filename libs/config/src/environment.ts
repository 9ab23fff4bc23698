import envPaths from 'env-paths';
import { isIP } from 'node:net';
import { resolve } from 'node:path';
import { z } from 'zod';

const optional = z.string().optional();
const flag = z.stringbool({ error: 'must be true or false' }).default(false);

const address = z.string().transform((text, context) => {
  const [, bracketed, plain = '', port] =
    /^(?:\[([\da-f:.]+)\]|([\w.-]*)):(\d{1,5})$/i.exec(text) ?? [];
  if (port === undefined || Number(port) > 65_535) {
    context.addIssue(`must be HOST:PORT, such as 127.0.0.1:1235, and not "${text}"`);
    return z.NEVER;
  }
  return { host: bracketed ?? (plain === '' ? '0.0.0.0' : plain), port: Number(port) };
});
export type Address = z.infer<typeof address>;

/** As Curio's `Cuzk.Address` is written. */
const endpoint = z.union(
  [
    z
      .string()
      .regex(/^unix:./)
      .transform((text) => ({ path: resolve(text.replace(/^unix:(\/\/)?/, '')) })),
    z
      .string()
      .refine((text) => !text.startsWith('unix:'))
      .pipe(address),
  ],
  'must be HOST:PORT, such as 127.0.0.1:9820, or unix:PATH',
);
export type Endpoint = z.infer<typeof endpoint>;

export const endpointText = (value: Endpoint): string => {
  if ('path' in value) return `unix://${value.path}`;
  return `${isIP(value.host) === 6 ? `[${value.host}]` : value.host}:${value.port}`;
};

// Messages about these never repeat the value, which may hold a password.
const httpUrl = z.url({ protocol: /^https?$/, error: 'must be an http:// or https:// URL' });
const baseUrl = httpUrl.transform((url) => url.replace(/\/+$/, ''));
/** As with curl, the scheme may be left out. */
export const proxyUrl = z
  .string()
  .transform((text) => (text.includes('://') ? text : `http://${text}`))
  .pipe(httpUrl);
/** Checked when one is used, since a shell may set them for other programs. */
const PROXIES = {
  HTTPS_PROXY: optional,
  HTTP_PROXY: optional,
  NO_PROXY: optional,
  https_proxy: optional,
  http_proxy: optional,
  no_proxy: optional,
};
export const PROXY_VARIABLES = Object.keys(PROXIES);
const postgresUrl = /^postgres(ql)?:\/\/./;
const token = z.string().regex(/^[\x21-\x7e]+$/, 'must be printable ASCII with no spaces');
const isNatsUrl = (url: string): boolean =>
  /^\s*((nats|tls):\/\/)?[^\s/]+\/?\s*$/.test(url) && URL.canParse(withNatsScheme(url));
const natsUrls = z
  .string()
  .refine(
    (text) => text.split(',').every(isNatsUrl),
    'must be nats://HOST:PORT, or several with commas',
  );

export const withNatsScheme = (url: string): string =>
  url.includes('://') ? url.trim() : `nats://${url.trim()}`;

const JSON_OBJECT = 'must be a JSON object, such as {"reasoning_effort":"none"}';
const OWN_PARAMS = ['model', 'messages', 'tools', 'stream'];
const modelParams = z
  .string()
  .transform((text, context): unknown => {
    try {
      return JSON.parse(text);
    } catch {
      context.addIssue(`${JSON_OBJECT}. In a shell, put it in single quotes`);
      return z.NEVER;
    }
  })
  .pipe(z.record(z.string(), z.unknown(), JSON_OBJECT))
  .refine(
    (params) => !OWN_PARAMS.some((name) => name in params),
    `must not set any of ${OWN_PARAMS.join(', ')}, which Drover sets`,
  );

/** Every variable that Drover reads. */
export const Environment = z
  .object({
    DROVER_DATA_DIR: z
      .string()
      .default(() => envPaths('drover', { suffix: '' }).data)
      .transform((path) => resolve(path)),
    DROVER_LISTEN: address.prefault('127.0.0.1:1235'),
    DROVER_UI_LISTEN: address.prefault('127.0.0.1:1236'),
    DROVER_PROOF_LISTEN: endpoint.optional(),
    DROVER_DISPATCHER_LISTEN: address.prefault('127.0.0.1:0'),
    DROVER_SPOOL_GB: z.coerce
      .number('must be a number of gigabytes')
      .positive('must be above zero')
      .default(16),
    DROVER_HEALTH_LISTEN: address.optional(),
    DROVER_PUBLIC_URL: baseUrl.optional(),
    DROVER_ALLOW_HTTP: flag,
    DROVER_DEMO: flag,
    DROVER_LEGACY_WORKERS: flag,
    DROVER_LEGACY_LISTEN: address.optional(),
    DROVER_MAX_UNCONFIRMED: z.coerce
      .number('must be a number of workers')
      .int('must be a whole number')
      .min(0, 'must not be negative')
      .default(100),
    DROVER_URL: baseUrl.default('http://127.0.0.1:1236'),
    DROVER_ADMIN_TOKEN: token.optional(),
    DROVER_VIEWER_TOKEN: token.optional(),
    DROVER_API_TOKEN: token.optional(),
    DROVER_JOIN_TOKEN: token.optional(),
    DROVER_OWN_TOKEN: token.optional(),
    DROVER_FLEET_ID: z
      .string()
      .regex(/^[0-9a-z]{4,32}$/, 'must be 4 to 32 lower-case letters and digits')
      .optional(),
    DROVER_NATS_URL: natsUrls.optional(),
    DROVER_NATS_REPLICAS: z.enum(['1', '3', '5'], 'must be 1, 3 or 5').transform(Number).optional(),
    DROVER_DATABASE_URL: z
      .string()
      .refine(
        (url) => postgresUrl.test(url) || /^sqlite:./.test(url),
        'must be postgres://… or sqlite:PATH',
      )
      .optional(),
    DROVER_CURIO_URL: z.string().regex(postgresUrl, 'must be a postgres:// URL').optional(),
    DROVER_CURIO_SCHEMA: z
      .string()
      .regex(/^\w{1,63}$/, 'must be the name of a schema')
      .default('curio'),
    VAST_API_KEY: token.optional(),
    VAST_URL: baseUrl.default('https://console.vast.ai'),
    DROVER_MODEL: optional,
    OPENAI_BASE_URL: baseUrl.optional(),
    OPENAI_API_KEY: optional,
    DROVER_MODEL_PARAMS: modelParams.optional(),
    DROVER_MODEL_TIMEOUT_S: z.coerce
      .number('must be a number of seconds')
      .min(1, 'must be at least 1')
      .max(3600, 'must be at most 3600')
      .default(120),
    DROVER_WEBHOOK_URL: httpUrl.optional(),
    DROVER_PING_URL: httpUrl.optional(),
    ...PROXIES,
    DROVER_WORKER_ENV_FILE: optional,
    DROVER_IMAGE_LOGIN: z
      .string()
      .regex(/^-u +\S+ +-p +\S+( +\S+)?$/, 'must be: -u USER -p TOKEN REGISTRY')
      .optional(),
    DROVER_LOG_LEVEL: z
      .enum(['debug', 'info', 'warn', 'error'], 'must be debug, info, warn or error')
      .default('info'),
  })
  .superRefine((env, context) => {
    const addIssue = (name: keyof typeof env, message: string) =>
      context.addIssue({ code: 'custom', path: [name], message });
    const url = env.DROVER_PUBLIC_URL;
    if (url && !env.DROVER_ALLOW_HTTP && !isSafeForScripts(url)) {
      addIssue(
        'DROVER_PUBLIC_URL',
        'must be https, because workers run a script from it. DROVER_ALLOW_HTTP=true allows http',
      );
    }
    const { DROVER_ADMIN_TOKEN: admin, DROVER_VIEWER_TOKEN: viewer, DROVER_JOIN_TOKEN: join } = env;
    if (viewer && viewer === admin)
      addIssue('DROVER_VIEWER_TOKEN', 'must differ from the admin token');
    const own = env.DROVER_OWN_TOKEN;
    if (own && [admin, viewer].includes(own)) {
      addIssue('DROVER_OWN_TOKEN', 'must differ from every other secret');
    }
    if (join && [admin, viewer, own].includes(join)) {
      addIssue(
        'DROVER_JOIN_TOKEN',
        'must differ from every other secret, because hosts can read it',
      );
    }
  });

// A value that is no URL at all has been reported already.
const isSafeForScripts = (url: string): boolean =>
  !URL.canParse(url) || new URL(url).protocol === 'https:' || isLoopbackUrl(url);

export const isLoopbackUrl = (url: string): boolean =>
  /^(localhost|127(\.\d+){3}|\[::1\])$/.test(new URL(url).hostname);

/** Whether a worker with no token can register, on one listener or the other. */
export const admitsTokenless = (config: z.output<typeof Environment>): boolean =>
  config.DROVER_LEGACY_WORKERS || config.DROVER_LEGACY_LISTEN !== undefined;
