import type { Problem } from '@drover/api';
import type { Outcome } from '@drover/bus';
import type { Refusal, RefusalCode } from '@drover/fleet';

/** An answer other than success, in the caller's terms. */
export class Failure extends Error {
  constructor(
    readonly status: number,
    message: string,
    readonly details: Omit<Problem, 'error'> = {},
    readonly headers: Record<string, string> = {},
  ) {
    super(message);
  }
}

export const notFound = (message: string) => new Failure(404, message, { code: 'not_found' });

export const tooMany = (message: string, waitS: number) =>
  new Failure(429, message, {}, { 'retry-after': String(Math.max(1, Math.ceil(waitS))) });

/** Every other refusal is a rule's, and gets 409. */
const STATUS: Partial<Record<RefusalCode, number>> = {
  invalid: 400,
  forbidden: 403,
  not_found: 404,
  label_freed: 503,
  market_unreadable: 503,
};

/** The controller's reply. Its refusal is thrown. */
export function accepted<Reply>(outcome: Outcome<Reply>): Reply {
  if (outcome.ok) return outcome.reply;
  throw refused(outcome.refusal);
}

export const refused = ({ message, ...details }: Refusal) =>
  new Failure(STATUS[details.code] ?? 409, message, details);
