import type { FleetEvent } from '../events';
import { startOfDay, timeOf, type Instant } from '../model/time';

/** A report is resent within seconds, in which the agent makes far fewer requests than this. */
const KEYS_KEPT = 100;

/** What the agent's model read and wrote on the UTC day that begins at `day`. */
export interface Tokens {
  day: Instant;
  used: number;
  /** Of the latest reports, whatever their day. */
  keys: readonly string[];
}

/** A reader whose clock is behind the controller's gets the controller's day. */
export const tokensToday = ({ tokens }: { tokens: Tokens }, now: Instant): number =>
  tokens.day >= startOfDay(now) ? tokens.used : 0;

export function countTokens(tokens: Tokens, event: FleetEvent<'drover.agent.used_tokens'>): Tokens {
  const { input, output, key } = event.data;
  const day = startOfDay(timeOf(event));
  return {
    day,
    used: (tokens.day === day ? tokens.used : 0) + input + output,
    keys: [...tokens.keys.slice(1 - KEYS_KEPT), key],
  };
}
