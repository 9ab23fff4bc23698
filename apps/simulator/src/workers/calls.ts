import type { Caller, CommandName } from '@drover/fleet';

/** A request to the workers' port. A text is a push of logs. */
export interface Call {
  path: string;
  body: Record<string, unknown> | string;
  headers?: Record<string, string>;
}

/** JSON, or a job's input. Null when no answer came. */
export type Reply = { status: number; body: unknown } | null;

/** Something that a worker does. Whoever runs it carries each call, and hands in its reply. */
export type Errand<Result = void> = Generator<Call, Result, Reply>;

export function runNow<Result>(errand: Errand<Result>, carry: (call: Call) => Reply): Result {
  let step = errand.next(null);
  while (!step.done) step = errand.next(carry(step.value));
  return step.value;
}

export async function run<Result>(errand: Errand<Result>, carry: (call: Call) => Promise<Reply>) {
  let step = errand.next(null);
  while (!step.done) step = errand.next(await carry(step.value));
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

/** Carries calls straight to the fleet's rules, as the gateway would. Logs are dropped. */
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
