/** Only `failed` fails the command: Drover runs with parts left out, and says what it lacks. */
type Status = 'ok' | 'warning' | 'failed' | 'not_configured';

export interface CheckResult {
  status: Status;
  message: string;
  fix: string | null;
}

export type Check = CheckResult & { name: string };

export const ok = (message: string): CheckResult => ({ status: 'ok', message, fix: null });

/** `fix` is left out where another part wrote the message, and put the fix into it. */
const resultOf =
  (status: Status) =>
  (message: string, fix: string | null = null): CheckResult => ({ status, message, fix });

export const warning = resultOf('warning');
export const failed = resultOf('failed');
export const notConfigured = resultOf('not_configured');

export const TIMEOUT_MS = 8000;
