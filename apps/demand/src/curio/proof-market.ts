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

/** A payment's amount is the wallet's running total, in attoFIL. Takes the period's two ends. */
export const EARNINGS: Query<{ fil: number; proofs: number }> = {
  about: "the market's payments (proofshare_provider_payments)",
  sql: `
    SELECT (
      SELECT (coalesce(sum(until_end - coalesce(until_start, 0)), 0) / 1e18)::float8
      FROM (
        SELECT max(payment_cumulative_amount::numeric) AS until_end,
               max(payment_cumulative_amount::numeric) FILTER (WHERE created_at < $1) AS until_start
        FROM proofshare_provider_payments
        WHERE created_at < $2
        GROUP BY provider_id
      ) AS wallets
    ) AS fil, (
      SELECT count(*)::int
      FROM harmony_task_history
      WHERE work_end >= $1 AND work_end < $2 AND name = 'PSProve' AND result
    ) AS proofs`,
};
