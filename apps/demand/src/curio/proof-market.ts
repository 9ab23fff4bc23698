import { AN_HOUR_AGO } from './history';
import type { Query } from './snapshot';

/** Switching the market off does not stop a request that is already running. */
export const MARKET_OPEN: Query<{ open: boolean }> = {
  about: 'whether the proof market is on (proofshare_meta)',
  sql: `
    SELECT enabled OR EXISTS (SELECT FROM harmony_task WHERE id = request_task_id) AS open
    FROM proofshare_meta`,
};

/** Curio keeps two days of these rows. `was_pow` marks an unpaid challenge. */
export const PAID: Query<{ count: number }> = {
  about: 'paid completions (proofshare_queue)',
  sql: `
    SELECT count(*)::int AS count
    FROM proofshare_queue
    WHERE submit_done AND NOT was_pow AND obtained_at > ${AN_HOUR_AGO}`,
};
