import type { ProofKinds, Results } from '../model/jobs';
import { HOUR, SECOND, type Instant } from '../model/time';

/** What a worker has done for the dispatcher. None of it is the host's word. */
export interface JobRecord {
  kinds: ProofKinds;
  done: number;
  failed: number;
  traffic_gb: number;
  /** Sums in which each earlier period weighs less. */
  recent: { done: number; work_s: number };
  /** The latest period, and when it ended. */
  period: { id: string; until: Instant } | null;
  proved_at: Instant | null;
}

const MEMORY = 0.7;

export const blankJobRecord = (kinds: ProofKinds): JobRecord => ({
  kinds,
  done: 0,
  failed: 0,
  traffic_gb: 0,
  recent: { done: 0, work_s: 0 },
  period: null,
  proved_at: null,
});

export function withResults(record: JobRecord, results: Results, until: Instant): JobRecord {
  if (record.period?.id === results.period) return record;
  return {
    kinds: record.kinds,
    done: record.done + results.done,
    failed: record.failed + results.failed,
    traffic_gb: record.traffic_gb + results.traffic_gb,
    recent: {
      done: MEMORY * record.recent.done + results.done,
      work_s: MEMORY * record.recent.work_s + results.work_s,
    },
    period: { id: results.period, until },
    proved_at: results.done > 0 ? until : record.proved_at,
  };
}

/** Settled proofs for each hour with work, or null if there are too few to tell. */
export const rateIn = ({ done, work_s }: JobRecord['recent'], fewest = 0): number | null =>
  done > 0 && done >= fewest && work_s > 0 ? (done * HOUR) / (work_s * SECOND) : null;
