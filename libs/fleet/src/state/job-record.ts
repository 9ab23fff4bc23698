import type { ProofKinds, Results } from '../model/jobs';
import { HOUR, SECOND, type Instant } from '../model/time';

/** What the dispatcher, or Curio, has seen a worker do. None of it is the host's word. */
export interface Tally {
  done: number;
  failed: number;
  /** Sums in which each earlier period weighs less. */
  recent: { done: number; work_s: number };
  /** The latest period, and when it ended. */
  period: { id: string; until: Instant } | null;
  proved_at: Instant | null;
}

/** Of a worker that takes the dispatcher's jobs. */
export interface JobRecord extends Tally {
  kinds: ProofKinds;
}

const MEMORY = 0.7;

export const NO_TALLY: Tally = {
  done: 0,
  failed: 0,
  recent: { done: 0, work_s: 0 },
  period: null,
  proved_at: null,
};

export const blankJobRecord = (kinds: ProofKinds): JobRecord => ({ ...NO_TALLY, kinds });

export function withResults<T extends Tally>(record: T, results: Results, until: Instant): T {
  return {
    ...record,
    done: record.done + results.done,
    failed: record.failed + results.failed,
    recent: {
      done: MEMORY * record.recent.done + results.done,
      work_s: MEMORY * record.recent.work_s + results.work_s,
    },
    period: { id: results.period, until },
    proved_at: results.done > 0 ? until : record.proved_at,
  };
}

/** Settled proofs for each hour with work, or null if there are too few to tell. */
export const rateIn = ({ done, work_s }: Tally['recent'], fewest = 0): number | null =>
  done > 0 && done >= fewest && work_s > 0 ? (done * HOUR) / (work_s * SECOND) : null;
