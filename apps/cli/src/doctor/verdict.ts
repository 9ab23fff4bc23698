/** Only `failed` fails the command: Drover runs with parts left out, and says what it lacks. */
export type Status = 'ok' | 'warning' | 'failed' | 'not_configured';

export interface Verdict {
  status: Status;
  message: string;
  fix: string | null;
}

export type Check = Verdict & { name: string };

export const ok = (message: string): Verdict => ({ status: 'ok', message, fix: null });

/** `fix` is null where another part wrote the message, and put the fix into it. */
const verdict =
  (status: Status) =>
  (message: string, fix: string | null): Verdict => ({ status, message, fix });

export const warning = verdict('warning');
export const failed = verdict('failed');
export const notConfigured = verdict('not_configured');

export const PATIENCE_MS = 8000;
