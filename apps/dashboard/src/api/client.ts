import { ApiError, createClient, ROUTES, type Client } from '@drover/api';
import { withLocalTimes } from '../format/times';
import { expireToasts } from '../ui/toasts';

const PATIENCE_MS = 20_000;

/** These wait for vast.ai, for a model, or for a sum over all of history. */
const SLOW_CALLS = new Set(['offers', 'deploy', 'approve', 'diagnose', 'costs', 'costsCsv']);

const UNANSWERED_READ = 'Drover does not answer.';
const UNANSWERED_COMMAND = 'Drover did not answer, so this may or may not have been done.';

const COMMANDS = new Set(
  Object.entries(ROUTES).flatMap(([name, { method }]) => (method === 'GET' ? [] : name)),
);

type Call = (input: unknown, options: { signal: AbortSignal }) => Promise<unknown>;

/** A client whose every call ends in time, and fails in words for a person. */
export function connect(token?: string): Client {
  // The page's own folder, so that a proxy may serve Drover under a path.
  const { follow, ...calls } = createClient({ url: new URL('.', location.href).href, token });
  const limited = Object.entries(calls).map(([name, call]) => [
    name,
    (input: unknown) => callInTime(name, call as Call, input),
  ]);
  return { ...Object.fromEntries(limited), follow } as Client;
}

async function callInTime(name: string, call: Call, input: unknown): Promise<unknown> {
  const patience = new AbortController();
  const timer = setTimeout(() => patience.abort(), PATIENCE_MS * (SLOW_CALLS.has(name) ? 3 : 1));
  try {
    const reply = await call(input, { signal: patience.signal });
    expireToasts(UNANSWERED_READ);
    expireToasts(UNANSWERED_COMMAND);
    return reply;
  } catch (error) {
    if (!(error instanceof ApiError) || error.status === 0) {
      throw new ApiError(0, { error: COMMANDS.has(name) ? UNANSWERED_COMMAND : UNANSWERED_READ });
    }
    error.message =
      error.status === 401 ? 'Drover does not know this token.' : withLocalTimes(error.message);
    throw error;
  } finally {
    clearTimeout(timer);
  }
}

/** Whether Drover said no. After any other failure, it may have acted. */
export const isRefusal = (error: unknown): error is ApiError =>
  error instanceof ApiError && error.status >= 400 && error.status < 500;
