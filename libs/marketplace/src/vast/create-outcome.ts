import type { CreateOutcome, RefusalCause } from '../marketplace';
import type { Reply } from './reply';
import { identifier } from './row';

/** Statuses with which a request is turned away before any work. A 408 or 409 is not among them. */
const TURNED_AWAY = new Set([400, 401, 402, 403, 404, 405, 410, 413, 422]);

const EXPLANATIONS: Record<RefusalCause, string> = {
  offer_gone: 'The offer is no longer available',
  no_credit: 'The vast.ai account has too little credit, or is over its spending limit',
  key_rejected: 'vast.ai rejected the API key. Check VAST_API_KEY',
  invalid: 'vast.ai refused the order',
};

/** Calling a rental refused leaks it, so whatever is not clearly a refusal is uncertain. */
export function createOutcome(reply: Reply): CreateOutcome {
  const vast_id = identifier(reply.body.new_contract);
  if (vast_id !== null) return { status: reply.succeeded ? 'created' : 'stopped', vast_id };

  const cause = refusalCause(reply);
  return cause
    ? { status: 'refused', cause, reason: `${EXPLANATIONS[cause]} (${reply.describe()}).` }
    : { status: 'uncertain', reason: `vast.ai's reply names no instance (${reply.describe()}).` };
}

function refusalCause(reply: Reply): RefusalCause | null {
  const turnedAway = TURNED_AWAY.has(reply.status);
  if (reply.body.new_contract || !(turnedAway || reply.status === 200)) return null;
  if (reply.rejectsKey) return 'key_rejected';
  if (reply.says(/no_such_ask/)) return 'offer_gone';
  if (reply.says(/insufficient_credit|spend_rate_limit/)) return 'no_credit';
  return turnedAway ? 'invalid' : null;
}
