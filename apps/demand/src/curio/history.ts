import type { WorkKind } from '@drover/fleet';
import type { Query } from './snapshot';
import { IS_PROOF, type ProofType } from './tasks';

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

const IS_FAILURE = `NOT result AND err IS DISTINCT FROM 'preempted'`;

/** One bad task is no fault of the node's, and Curio tries none more than 20 times. */
const FAILURES_IN_A_ROW = { tasks: 3, attempts: 21 };

export interface Results {
  address: string;
  completed: number;
  own_completed: number;
  failed: number;
  failing: boolean;
}

export const RESULTS: Query<Results> = {
  about: 'completions and failures (harmony_task_history)',
  sql: `
    SELECT address,
           count(*) FILTER (WHERE result)::int AS completed,
           count(*) FILTER (WHERE result AND name <> 'PSProve')::int AS own_completed,
           count(*) FILTER (WHERE failure)::int AS failed,
           count(DISTINCT task_id) FILTER (WHERE failure AND latest) >= ${FAILURES_IN_A_ROW.tasks}
             OR count(*) FILTER (WHERE failure AND latest) >= ${FAILURES_IN_A_ROW.attempts} AS failing
    FROM (
      SELECT completed_by_host_and_port AS address, name, task_id, result, ${IS_FAILURE} AS failure,
             work_end > coalesce(max(work_end) FILTER (WHERE result) OVER node, '-infinity') AS latest
      FROM ${RECENT_ATTEMPTS}
      WINDOW node AS (PARTITION BY completed_by_host_and_port)
    ) AS attempts
    GROUP BY 1`,
};

interface Unrecorded {
  uuid: string;
  /** When its last attempt ended, in microseconds by its own clock. */
  period: string;
  done: number;
  failed: number;
  work_s: number;
  by_kind: Record<WorkKind, { done: number; work_s: number }>;
}

const ofKind = (kind: WorkKind, task: ProofType) => `
  '${kind}', json_build_object(
    'done', count(*) FILTER (WHERE result AND name = '${task}'),
    'work_s', coalesce(sum(greatest(0, ended - began)) FILTER (WHERE result AND name = '${task}'), 0)
  )`;

/** Takes the addresses, their workers' uuids, and the last period that each has on record. */
export const UNRECORDED: Query<Unrecorded> = {
  about: "the workers' results (harmony_task_history)",
  sql: `
    SELECT uuid, round(max(ended) * 1e6)::bigint::text AS period,
           count(*) FILTER (WHERE result)::int AS done,
           count(*) FILTER (WHERE failure)::int AS failed,
           sum(greatest(0, ended - greatest(began, counted_until)))::float8 AS work_s,
           json_build_object(
             ${ofKind('porep', 'PoRep')}, ${ofKind('snap', 'UpdateProve')}, ${ofKind('market', 'PSProve')}
           ) AS by_kind
    FROM (
      -- Attempts overlap, and a second in which several ran counts once.
      SELECT *, greatest(after / 1e6, max(ended) OVER earlier) AS counted_until
      FROM unnest($1::text[], $2::text[], $3::bigint[]) AS workers (address, uuid, after)
      JOIN (
        SELECT completed_by_host_and_port AS address, name, result, ${IS_FAILURE} AS failure,
               extract(epoch FROM work_start) AS began, extract(epoch FROM work_end) AS ended
        FROM ${RECENT_ATTEMPTS}
      ) AS attempts USING (address)
      WHERE round(ended * 1e6) > after
      WINDOW earlier AS (
        PARTITION BY uuid ORDER BY began ROWS BETWEEN UNBOUNDED PRECEDING AND 1 PRECEDING
      )
    ) AS unrecorded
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
