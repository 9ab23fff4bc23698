import { SECOND, type Caller, type CommandName } from '@drover/fleet';
import { once } from 'node:events';

/** A request to the workers' port. A text is a push of logs. */
export interface Call {
  path: string;
  body: Record<string, unknown> | string;
  headers?: Record<string, string>;
}

/** JSON, or a job's input. Null when no answer came. */
export type Reply = { status: number; body: unknown } | null;

/** Something that a worker does. Whoever runs it sends each call, and hands in its reply. */
export type CallSequence<Result = void> = Generator<Call, Result, Reply>;

export function runNow<Result>(calls: CallSequence<Result>, send: (call: Call) => Reply): Result {
  let step = calls.next(null);
  while (!step.done) step = calls.next(send(step.value));
  return step.value;
}

export async function run<Result>(
  calls: CallSequence<Result>,
  send: (call: Call) => Promise<Reply>,
) {
  let step = calls.next(null);
  while (!step.done) step = calls.next(await send(step.value));
  return step.value;
}

const COMMANDS: Record<string, CommandName> = {
  '/register': 'worker.register',
  '/param-done': 'worker.params_done',
  '/bench-done': 'worker.bench_done',
  '/running': 'worker.running',
  '/heartbeat': 'worker.heartbeat',
};

const STATUS: Record<string, number> = { not_found: 404, forbidden: 403 };

type Outcome = { ok: true; reply: unknown } | { ok: false; refusal: { code: string } } | null;

/** Sends calls straight to the fleet's rules, as the gateway would. Logs are dropped. */
export const toRules =
  (caller: Caller, send: (name: CommandName, command: object) => Outcome) =>
  ({ path, body }: Call): Reply => {
    const name = COMMANDS[path];
    if (!name || typeof body === 'string') return { status: 204, body: null };
    const outcome = send(name, { ...body, vitals: body, caller });
    if (!outcome) return null;
    return outcome.ok
      ? { status: 200, body: outcome.reply }
      : { status: STATUS[outcome.refusal.code] ?? 409, body: outcome.refusal };
  };

const TIMEOUT = 10 * SECOND;

/** Sends calls to a server. A call has no reply when none comes, or the signal aborts. */
export const overHttp =
  (url: string, token: string, signal?: AbortSignal) =>
  async ({ path, body, headers }: Call, method = 'POST'): Promise<Reply> => {
    if (signal?.aborted) return null;
    // AbortSignal.any would do, but on Node 20 it grows for as long as the outer signal lives.
    const request = new AbortController();
    const abort = () => request.abort();
    const timer = setTimeout(abort, TIMEOUT);
    signal?.addEventListener('abort', abort);
    try {
      const response = await fetch(url.replace(/\/+$/, '') + path, {
        method,
        headers: { authorization: `Bearer ${token}`, ...headers },
        body: typeof body === 'string' ? body : JSON.stringify(body),
        signal: request.signal,
      });
      // On Node 20, an abort can leave the reading of a gzipped body pending for ever.
      const aborted = once(request.signal, 'abort').then(() => null);
      request.signal.throwIfAborted();
      const read = await Promise.race([response.arrayBuffer(), aborted]);
      if (!read) return null;
      const bytes = Buffer.from(read);
      const isJson = response.headers.get('content-type')?.includes('json');
      return { status: response.status, body: isJson ? JSON.parse(String(bytes)) : bytes };
    } catch {
      return null;
    } finally {
      clearTimeout(timer);
      signal?.removeEventListener('abort', abort);
    }
  };
