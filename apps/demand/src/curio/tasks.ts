import type { Query } from './snapshot';

export const PROOF_TYPES = ['PoRep', 'UpdateProve', 'PSProve'] as const;
export type ProofType = (typeof PROOF_TYPES)[number];

export const IS_PROOF = `name IN (${PROOF_TYPES.map((type) => `'${type}'`).join(', ')})`;

export interface TaskGroup {
  type: ProofType;
  owner_id: number | null;
  count: number;
  oldest_wait_s: number;
  /** The age of each task, oldest first, if they have an owner. */
  ages_s: number[] | null;
}

/** A task's row is deleted when it ends, so this table is only as long as the queue. */
export const TASKS: Query<TaskGroup> = {
  about: 'the tasks (harmony_task)',
  sql: `
    SELECT name AS type, owner_id, count(*)::int AS count,
           greatest(0, extract(epoch FROM now() - min(posted_time)))::float8 AS oldest_wait_s,
           array_agg(greatest(0, extract(epoch FROM now() - posted_time))::float8 ORDER BY posted_time)
             FILTER (WHERE owner_id IS NOT NULL) AS ages_s
    FROM harmony_task
    WHERE ${IS_PROOF}
    GROUP BY name, owner_id`,
};

export const total = <Key extends string>(rows: Record<Key, number>[], key: Key): number =>
  rows.reduce((sum, row) => sum + row[key], 0);
