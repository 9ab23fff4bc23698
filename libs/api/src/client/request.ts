import type { Route } from '../route';
import { Problem } from '../shapes/fields';

export interface Connection {
  /** The port's address. Empty for the page's own origin. */
  url: string;
  token?: string;
  /** By default, fetch. */
  transport?: Transport;
}

/** As much of fetch as the client uses. */
export type Transport = (
  url: string,
  request: { method: string; headers: Record<string, string>; body?: string; signal?: AbortSignal },
) => Promise<Answer>;

export type Answer = Pick<Response, 'ok' | 'status' | 'body' | 'json' | 'text'> & {
  headers: Pick<Headers, 'get'>;
};

export class ApiError extends Error {
  /** The rule that refused, if one did. */
  readonly code?: string;
  readonly retryAt?: string;

  /** Status 0 means that no answer came. */
  constructor(
    readonly status: number,
    problem: Problem,
  ) {
    super(problem.error);
    this.code = problem.code;
    this.retryAt = problem.retry_at;
  }
}

type Input = Record<string, unknown>;

/** Sends one call. Anything but success is thrown as `ApiError`. */
export async function send(
  connection: Connection,
  route: Route,
  input: Input,
  signal?: AbortSignal,
): Promise<Answer> {
  const { url, token, transport = fetch } = connection;
  const query = new URLSearchParams(pick(route.query, input)).toString();
  const path = route.path.replace(/{(\w+)}/g, (_, name: string) =>
    encodeURIComponent(String(input[name])),
  );
  const response = await transport(`${url.replace(/\/+$/, '')}${path}${query && `?${query}`}`, {
    method: route.method,
    headers: {
      ...pick(route.headers, input),
      ...(token && { authorization: `Bearer ${token}` }),
      ...(route.body && { 'content-type': route.consumes ?? 'application/json' }),
    },
    body: bodyOf(route, input),
    signal,
  }).catch((error: unknown) => {
    if (signal?.aborted) throw error;
    throw new ApiError(0, { error: `Drover does not answer${url && ` at ${url}`}.` });
  });
  if (response.ok) return response;
  const problem = Problem.safeParse(await response.json().catch(() => null));
  const error = `${route.method} ${path} got status ${response.status}.`;
  throw new ApiError(response.status, problem.data ?? { error });
}

const pick = (part: Route['query'], input: Input): Record<string, string> =>
  Object.fromEntries(
    Object.keys(part?.shape ?? {})
      .filter((name) => input[name] !== undefined)
      .map((name) => [name, String(input[name])]),
  );

/** Fields that the route does not know are sent too, so that the gateway can name them. */
function bodyOf({ body, consumes, params, query, headers }: Route, input: Input) {
  if (!body) return undefined;
  if (consumes) return String(input.text);
  const elsewhere = { ...params?.shape, ...query?.shape, ...headers?.shape };
  const fields = Object.entries(input).filter(([name]) => !Object.hasOwn(elsewhere, name));
  return JSON.stringify(Object.fromEntries(fields));
}
