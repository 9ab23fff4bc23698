import type { Query } from './snapshot';
import { IS_PROOF } from './tasks';

export const AN_HOUR_AGO = `now() - interval '1 hour'`;

// History is never pruned, and only a bound on work_end keeps a query on its index. The worker's
// clock writes work_end, so without the upper bound a clock a year ahead would count for a year.
const RECENT_ATTEMPTS = `
  harmony_task_history
  WHERE work_end > ${AN_HOUR_AGO} AND work_end < now() + interval '10 minutes' AND ${IS_PROOF}`;

export const ARRIVALS: Query<{ count: number }> = {
  about: 'arrivals (harmony_task_history)',
  sql: `
    SELECT count(*)::int AS count FROM (
      SELECT id FROM harmony_task WHERE ${IS_PROOF} AND posted_time > ${AN_HOUR_AGO}
      UNION
      SELECT task_id FROM ${RECENT_ATTEMPTS} AND posted > ${AN_HOUR_AGO}
    ) AS arrived`,
};

export interface Results {
  address: string;
  completed: number;
  failed: number;
}

export const RESULTS: Query<Results> = {
  about: 'completions and failures (harmony_task_history)',
  sql: `
    SELECT completed_by_host_and_port AS address,
           count(*) FILTER (WHERE result)::int AS completed,
           count(*) FILTER (WHERE NOT result AND err IS DISTINCT FROM 'preempted')::int AS failed
    FROM ${RECENT_ATTEMPTS}
    GROUP BY 1`,
};

/** A proof waits until its first attempt, which may have ended before this hour. */
export const WAITS: Query<{ p95_s: number | null }> = {
  about: 'waits (harmony_task_history)',
  sql: `
    SELECT percentile_disc(0.95) WITHIN GROUP (ORDER BY (
      SELECT greatest(0, extract(epoch FROM min(work_start - posted)))::float8
      FROM harmony_task_history
      WHERE task_id = recent.task_id
    )) AS p95_s
    FROM (SELECT DISTINCT task_id FROM ${RECENT_ATTEMPTS}) AS recent`,
};
