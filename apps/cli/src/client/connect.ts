import {
  ApiError,
  createClient,
  ROUTES,
  type Client,
  type Route,
  type Transport,
} from '@drover/api';
import {
  currentEnv,
  findRunningDrover,
  parseConfig,
  readGenerated,
  type Config,
} from '@drover/config';
import { failureOfCall, type CallFailure } from '@drover/outgoing';
import { isIPv4, type Socket } from 'node:net';
import { action, Failure, type Result } from '../terminal/command';
import { printStderr } from '../terminal/output';
import { overNodeHttp } from './transport';

const READ_TIMEOUT_MS = 20_000;
/** These may wait for the marketplace or the model. */
const SLOW_TIMEOUT_MS = 180_000;

/** The first that is set is sent. */
const TOKENS = ['DROVER_API_TOKEN', 'DROVER_ADMIN_TOKEN', 'DROVER_VIEWER_TOKEN'] as const;

interface Session {
  api: Client;
  /** Turns what `api` threw into a line that says what to do. */
  explain: (error: unknown) => unknown;
}

/** A fault in a variable that only the services read must not keep an operator from a kill. */
export function operatorConfig(): Config {
  const names = ['DROVER_URL', 'DROVER_DATA_DIR', ...TOKENS];
  const env = currentEnv(names);
  return parseConfig(Object.fromEntries(names.map((name) => [name, env[name]])));
}

export function connect(config = operatorConfig()): Session {
  let token: string | undefined;
  let wasOwn = false;
  let failure: CallFailure | undefined;
  // Asked for each request: while a Drover restarts under a follower, its port is anyone's.
  const send = overNodeHttp((socket) => {
    const given = config.DROVER_API_TOKEN ?? config.DROVER_ADMIN_TOKEN;
    const isOwn = !given && socket !== null && leadsToOwnDrover(socket, config.DROVER_DATA_DIR);
    if (wasOwn && !isOwn) throw new Error('Drover has stopped.');
    wasOwn = isOwn;
    const admin = isOwn ? readGenerated(config, 'DROVER_ADMIN_TOKEN') : given;
    return (token = admin ?? config.DROVER_VIEWER_TOKEN);
  });
  // The client says only that no answer came.
  const transport: Transport = (...request) => {
    failure = undefined;
    return send(...request).catch((error: unknown) => {
      failure = failureOfCall(error);
      throw error;
    });
  };
  return {
    api: withTimeouts(createClient({ url: config.DROVER_URL, transport }), config),
    explain: (error) => {
      if (!(error instanceof ApiError)) return error;
      return failure?.kind === 'untrusted' || failure?.kind === 'proxy'
        ? new Failure('unreachable', `Drover at ${addressOf(config)} ${failure.problem}.`)
        : failureOf(error, config, token);
    },
  };
}

/** Only the Drover that runs on the data folder may be sent the token that is kept there. */
function leadsToOwnDrover(socket: Socket, dataDir: string): boolean {
  const { host, port } = findRunningDrover(dataDir)?.operators ?? {};
  const { remoteAddress: peer = '', remotePort, localAddress } = socket;
  if (port === undefined || remotePort !== port) return false;
  const isWildcard = host === '::' || (host === '0.0.0.0' && isIPv4(peer));
  return peer === (isWildcard ? localAddress : host);
}

/** An action that talks to a running Drover. */
export const withApi = <Args extends unknown[]>(
  work: (api: Client, ...args: Args) => Promise<Result | undefined>,
) =>
  action(async (...args: Args) => {
    const { api, explain } = connect();
    try {
      return await work(api, ...args);
    } catch (error) {
      throw explain(error);
    }
  });

type AnyCall = (input: unknown, options: { signal: AbortSignal }) => Promise<unknown>;

/** The same client, which gives up on a server that hangs or is not Drover. */
function withTimeouts(client: Client, config: Config): Client {
  const calls = Object.entries<Route>(ROUTES).map(([name, { method, produces }]) => {
    const timeoutMs = method === 'GET' && name !== 'offers' ? READ_TIMEOUT_MS : SLOW_TIMEOUT_MS;
    const send = client[name as keyof Client] as AnyCall;
    const call = async (input: unknown) => {
      const signal = AbortSignal.timeout(timeoutMs);
      const reply = await send(input, { signal }).catch(async (error: unknown) => {
        // A timeout, or a connection that broke in mid-reply.
        if (!(error instanceof ApiError)) throw new ApiError(0, { error: 'No answer.' });
        const isOtherServer =
          isNotFound(error) && (await client.whoami({}, { signal }).then(() => false, isNotFound));
        throw isOtherServer ? notDrover(config) : error;
      });
      if (typeof reply === 'string' && !produces) throw notDrover(config);
      return reply;
    };
    return [name, call] as const;
  });
  return { ...client, ...Object.fromEntries(calls) };
}

export const isNotFound = (error: unknown): boolean =>
  error instanceof ApiError && error.status === 404;

/** With no password, should the URL hold one. */
const addressOf = ({ DROVER_URL }: Config): string => DROVER_URL.replace(/\/\/[^/]*@/, '//');

const notDrover = (config: Config) =>
  new Failure(
    'unreachable',
    `What answers at ${addressOf(config)} is not Drover's port for operators. Check DROVER_URL.`,
  );

const FAILURE_KINDS: Partial<Record<number, Failure['kind']>> = {
  400: 'usage',
  404: 'not_found',
  409: 'refused',
  413: 'usage',
  429: 'refused',
  503: 'unreachable',
};

function failureOf({ status, message }: ApiError, config: Config, token?: string): Failure {
  if ([0, 502, 504].includes(status)) {
    const advice = 'Start it with `drover up`, or set DROVER_URL.';
    return new Failure('unreachable', `Drover does not answer at ${addressOf(config)}. ${advice}`);
  }
  if (status === 401) return new Failure('unauthorized', tokenAdvice(config, token));
  if (status === 403)
    return new Failure(
      'unauthorized',
      `${message} Set DROVER_ADMIN_TOKEN, or DROVER_API_TOKEN to a named token with that role.`,
    );
  return new Failure(FAILURE_KINDS[status] ?? 'failed', message);
}

function tokenAdvice(config: Config, token?: string): string {
  const remedy =
    'Set DROVER_API_TOKEN to a named token, or DROVER_ADMIN_TOKEN to the one in its environment or in `admin-token` in its data folder.';
  if (!token) {
    return `There is no token in the environment, and ${addressOf(config)} is not the address of a Drover that runs on ${config.DROVER_DATA_DIR}. ${remedy}`;
  }
  const source = TOKENS.find((name) => config[name] === token) ?? config.DROVER_DATA_DIR;
  return `Drover at ${addressOf(config)} does not accept the token in ${source}. ${remedy}`;
}

/** Drover, a proxy before it or a service behind it is down, so asking again may help. */
export const isOutage = (error: unknown): boolean =>
  error instanceof ApiError && [0, 502, 503, 504].includes(error.status);

/** Reports each change, for a command that carries on through an outage. */
export function outageReporter(): (connected: boolean) => void {
  let wasConnected = true;
  return (connected) => {
    if (connected === wasConnected) return;
    wasConnected = connected;
    printStderr(
      connected ? 'drover: Connected again.' : 'drover: The connection is lost. Trying again…',
    );
  };
}
