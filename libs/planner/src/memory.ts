import type { Replacement } from './actions/replace';
import type { ArrivalHistory } from './sizing/arrivals';
import type { Probe } from './sizing/capped';
import type { Hindsight } from './sizing/hindsight';
import type { Instant } from './units';

/** What one plan hands to the next. It is small, plain JSON, and safe to lose. */
export interface Memory {
  arrivals: ArrivalHistory | null;
  hindsight: Hindsight | null;
  /** Since when there has been a worker to spare, without a break. */
  surplus_since: Instant | null;
  probe: Probe | null;
  replacement: Replacement | null;
  /** When the market was last searched for a cheaper worker. */
  shopped_at: Instant | null;
}

export const BLANK_MEMORY: Memory = {
  arrivals: null,
  hindsight: null,
  surplus_since: null,
  probe: null,
  replacement: null,
  shopped_at: null,
};
