import { DAY, SECOND, type Instant } from '@drover/fleet';
import { CurioDatabase, type CurioOptions } from './database';
import type { Query } from './snapshot';
import { IS_PROOF } from './tasks';

export interface ArrivalHistory {
  /** When the first bucket begins. The last one is the latest that is complete. */
  start: Instant;
  bucket_s: number;
  /** Proofs posted in each bucket, oldest first, zeros included. */
  counts: number[];
}

const BUCKET_S = 300;
const BUCKETS_A_DAY = DAY / SECOND / BUCKET_S;
const MOST_DAYS = 366;

interface Bucket {
  /** Counted from the Unix epoch. */
  bucket: number;
  count: number;
}

const bucketOf = (time: string) =>
  `floor(extract(epoch FROM ${time}) / ${BUCKET_S})::int AS bucket`;

const NOW: Query<Pick<Bucket, 'bucket'>> = {
  about: 'the time',
  sql: `SELECT ${bucketOf('now()')}`,
};

// OFFSET 0 keeps these subqueries as look-ups by task_id. As joins they could scan all of history.
const NEVER_ATTEMPTED: Query<Bucket> = {
  about: 'the tasks (harmony_task)',
  sql: `
    SELECT ${bucketOf('posted_time')}, count(*)::int AS count
    FROM harmony_task AS task
    WHERE ${IS_PROOF} AND NOT EXISTS (SELECT FROM harmony_task_history WHERE task_id = task.id OFFSET 0)
    GROUP BY 1`,
};

/** The tasks whose first attempt ended in the day from $1. */
const FIRST_ATTEMPTS: Query<Bucket> = {
  about: 'past arrivals (harmony_task_history)',
  sql: `
    SELECT ${bucketOf('posted')}, count(*)::int AS count
    FROM harmony_task_history AS attempt
    WHERE work_end >= $1::timestamptz AND work_end < $1::timestamptz + interval '24 hours'
      AND ${IS_PROOF}
      AND NOT EXISTS (
        SELECT FROM harmony_task_history WHERE task_id = attempt.task_id AND id < attempt.id OFFSET 0
      )
    GROUP BY 1`,
};

/** How many proofs were posted in each five minutes of the last `days`, retries counted once. */
export async function readArrivalHistory(
  options: CurioOptions & { days: number },
): Promise<ArrivalHistory> {
  const { days, timeoutMs = 30_000 } = options;
  if (!(days >= 1 && days <= MOST_DAYS)) {
    throw new Error(`Curio's history can be read for 1 to ${MOST_DAYS} days, not ${days}.`);
  }

  return new CurioDatabase({ ...options, timeoutMs }).read(async (snapshot) => {
    const counts = new Array<number>(Math.round(days * BUCKETS_A_DAY)).fill(0);
    const [now] = await snapshot.rows(NOW);
    const first = (now?.bucket ?? 0) - counts.length;
    const start = first * BUCKET_S * SECOND;

    const add = (rows: Bucket[]) => {
      for (const { bucket, count } of rows) {
        const sofar = counts[bucket - first];
        if (sofar !== undefined) counts[bucket - first] = sofar + count;
      }
    };
    add(await snapshot.rows(NEVER_ATTEMPTED));
    // A day at a time, so that no query grows with the span.
    for (let day = 0; day < days + 1; day++) {
      add(await snapshot.rows(FIRST_ATTEMPTS, [new Date(start + day * DAY)]));
    }
    return { start, bucket_s: BUCKET_S, counts };
  });
}
