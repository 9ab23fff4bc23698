import { SetupError, type Config } from '@drover/config';
import { oneLine, SECOND } from '@drover/fleet';
import { failureOfCall, retryAfter, send } from '@drover/outgoing';
import { Completion, jsonIn } from './completion';
import { ModelFailure } from './model';
import { errorIn } from './server-error';

/** An OpenAI-compatible chat-completions server. */
export interface Server {
  model: string;
  url: string;
  key: string | undefined;
  /** The operator's own fields, for every request. */
  params: Config['DROVER_MODEL_PARAMS'];
  /** For a whole conversation. */
  timeout_ms: number;
}

/** Null if no model is configured. There is no default server, so none is contacted unasked. */
export function serverOf(config: Config): Server | null {
  const { DROVER_MODEL: model, OPENAI_BASE_URL: url, OPENAI_API_KEY: key } = config;
  if (model === undefined) return null;
  if (url === undefined) {
    throw new SetupError(
      'DROVER_MODEL is set, so OPENAI_BASE_URL must name its server, such as ' +
        'http://127.0.0.1:8000/v1 or https://api.openai.com/v1.',
    );
  }
  const timeout_ms = config.DROVER_MODEL_TIMEOUT_S * SECOND;
  return { model, url, key, params: config.DROVER_MODEL_PARAMS, timeout_ms };
}

/** A request got no completion. */
export class ServerFailure extends ModelFailure {
  /** By the name that LangChain's retries read. Undefined if trying again would not help. */
  readonly retryAfterMs: number | undefined;

  constructor({ url, key }: Server, problem: string, retryAfterMs?: number) {
    const told = key ? problem.replaceAll(key, '[key]') : problem;
    super(`${new URL(url).host} ${oneLine(told, 400)}`);
    this.retryAfterMs = retryAfterMs;
  }
}

interface Request {
  tools?: unknown;
  messages: unknown[];
}

/** The one place from which a request goes to a model. It follows no redirect. */
export async function complete(
  server: Server,
  request: Request,
  signal: AbortSignal | undefined,
): Promise<Completion> {
  const { model, url, key, params } = server;
  const headers = {
    'content-type': 'application/json',
    ...(key && { authorization: `Bearer ${key}` }),
  };
  const body = JSON.stringify({ model, ...params, stream: false, ...request });
  const post = { method: 'POST', headers, body, signal, redirect: 'manual' } as const;
  const { response, text } = await send(`${url}/chat/completions`, post)
    .then(async (response) => ({ response, text: await response.text() }))
    .catch((error: unknown) => {
      const { problem, kind } = failureOfCall(error);
      const retryAfterMs = kind === 'untrusted' ? undefined : 0;
      throw new ServerFailure(server, `${problem}. Check OPENAI_BASE_URL.`, retryAfterMs);
    });
  return completionIn(server, response, jsonIn(text));
}

function completionIn(server: Server, response: Response, reply: unknown): Completion {
  const error = errorIn(reply);
  if (response.ok && !error) {
    const parsed = Completion.safeParse(reply);
    if (parsed.success) return parsed.data;
    const problem = 'did not answer with a chat completion. Check OPENAI_BASE_URL.';
    throw new ServerFailure(server, problem);
  }
  const status = response.ok ? error?.status : response.status;
  const words = error?.words ?? '';
  if (!status) throw new ServerFailure(server, `answered with an error. ${words}`);
  const mayPass = status === 408 || status === 429 || status >= 500;
  const wait = mayPass ? (retryAfter(response.headers.get('retry-after')) ?? 0) : undefined;
  throw new ServerFailure(server, `answered ${status}.${adviceOn(status, words)} ${words}`, wait);
}

function adviceOn(status: number, words: string): string {
  if (status < 400) return ' Redirects are not followed: set OPENAI_BASE_URL to the final address.';
  if (status === 401 || status === 403) return ' Check OPENAI_API_KEY.';
  if (status === 404) return ' Check DROVER_MODEL, and OPENAI_BASE_URL, which mostly ends in /v1.';
  return words.includes('reasoning_effort') ? ' Set reasoning_effort in DROVER_MODEL_PARAMS.' : '';
}
