import type { Instant } from '@drover/fleet';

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

/** Proofs that arrived together. */
export interface Batch {
  at: Instant;
  count: number;
}

/** When proofs arrived, worked out from how the queue's length moved while the fleet served it. */
export interface ArrivalHistory {
  watching_since: Instant;
  seen_at: Instant;
  /** The time between the last two looks. */
  gap: number;
  pending: number;
  /** Oldest first. */
  batches: Batch[];
}

/** A long, coarse record of demand, and what replaying it has shown. */
export interface Hindsight {
  slot: number;
  /** Proofs in each slot up to `until`, oldest first. */
  counts: number[];
  until: Instant;
  /** When the feed last gave notice of upcoming proofs. */
  notice_at: Instant | null;
  /** How many workers it would have paid to keep through every lull. */
  reserve: number;
}

/** A queue that is only topped up hides its demand, so it is found by adding workers on trial. */
export interface Probe {
  saturated_since: Instant | null;
  /** The fleet's capacity and its paid proofs per hour before the trial, and when it was in place. */
  trial: { capacity: number; paid: number; running_at: Instant | null } | null;
  /** After a trial that did not pay: the capacity to go back to, and until when. */
  setback: { capacity: number; until: Instant; count: number } | null;
}

export interface Replacement {
  uuid: string;
  by_machine: number;
  proposed_at: Instant;
}
