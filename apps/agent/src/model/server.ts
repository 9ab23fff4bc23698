import { pause } from '@drover/bus';
import { backOff, oneLine, SECOND } from '@drover/fleet';
import { failureOfCall, retryAfter, send } from '@drover/outgoing';
import { z } from 'zod';
import { errorIn } from './server-error';

/** An OpenAI-compatible chat-completions server. */
export interface Server {
  model: string;
  url: string;
  key: string | undefined;
  /** For a whole conversation. */
  timeout_ms: number;
}

/** The model's part of a run cannot go on. The message is for operators. */
export class ModelFailure extends Error {}

const TRIES = 3;
const FIRST_PAUSE_MS = 250;
/** The planner can decide now, so a longer wait is not worth it. */
const LONGEST_PAUSE_MS = 5 * SECOND;

const ToolCall = z.object({
  function: z.object({ name: z.string(), arguments: z.unknown().optional() }),
});
const Choice = z.object({
  message: z.object({ content: z.string().nullish(), tool_calls: z.array(ToolCall).nullish() }),
  finish_reason: z.string().nullish(),
});
const tokens = z.number().nonnegative().optional();
const Completion = z.object({
  choices: z.tuple([Choice], z.unknown()),
  usage: z.object({ prompt_tokens: tokens, completion_tokens: tokens }).nullish().catch(null),
});
export type Completion = z.infer<typeof Completion>;

type Attempt = { completion: Completion } | { problem: string; retry: boolean; after_ms?: number };

/** The one place from which a request goes to a model. It follows no redirect. */
export async function complete(
  server: Server,
  body: string,
  signal: AbortSignal,
): Promise<Completion> {
  for (let tries = 1; ; tries++) {
    const attempt = await post(server, body, signal);
    if ('completion' in attempt) return attempt.completion;
    const wait = attempt.after_ms ?? backOff(tries, FIRST_PAUSE_MS, LONGEST_PAUSE_MS);
    if (!attempt.retry || tries === TRIES || wait > LONGEST_PAUSE_MS || signal.aborted) {
      const problem = server.key
        ? attempt.problem.replaceAll(server.key, '[key]')
        : attempt.problem;
      throw new ModelFailure(`${new URL(server.url).host} ${oneLine(problem, 300)}`);
    }
    await pause(wait, signal);
  }
}

async function post({ url, key }: Server, body: string, signal: AbortSignal): Promise<Attempt> {
  const headers = {
    'content-type': 'application/json',
    ...(key && { authorization: `Bearer ${key}` }),
  };
  const request = { method: 'POST', headers, body, signal, redirect: 'manual' } as const;
  try {
    const response = await send(`${url}/chat/completions`, request);
    return judge(response, await response.text());
  } catch (error) {
    const { problem, kind } = failureOfCall(error);
    return { problem: `${problem}. Check OPENAI_BASE_URL.`, retry: kind !== 'untrusted' };
  }
}

function judge({ ok, status: sent, headers }: Response, text: string): Attempt {
  const reply = jsonIn(text);
  const error = errorIn(reply);
  if (ok && !error) {
    const parsed = Completion.safeParse(reply);
    if (parsed.success) return { completion: parsed.data };
    return {
      problem: 'did not answer with a chat completion. Check OPENAI_BASE_URL.',
      retry: false,
    };
  }
  const status = ok ? error?.status : sent;
  const words = error?.words ?? '';
  if (!status) return { problem: `answered with an error. ${words}`, retry: false };
  const problem = `answered ${status}.${adviceOn(status)} ${words}`;
  const after_ms = retryAfter(headers.get('retry-after'));
  return { problem, retry: status === 408 || status === 429 || status >= 500, after_ms };
}

function adviceOn(status: number): string {
  if (status < 400) return ' Redirects are not followed: set OPENAI_BASE_URL to the final address.';
  if (status === 401 || status === 403) return ' Check OPENAI_API_KEY.';
  return status === 404 ? ' Check DROVER_MODEL, and that OPENAI_BASE_URL ends in /v1.' : '';
}

/** Undefined if the text is not JSON. */
export function jsonIn(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}
