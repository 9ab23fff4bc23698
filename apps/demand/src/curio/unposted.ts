import { AN_HOUR_AGO } from './history';
import type { Query } from './snapshot';
import type { ProofType } from './tasks';

/**
 * Proofs that have no task row yet, by the minute in which they fall due. Curio posts a proof only
 * when it sees a node that could take it, so a fleet at zero would never see one.
 */
export interface Unposted {
  /** 0 for those that are due already. */
  in_s: number;
  count: number;
  /** How many of them fell due in the last hour. */
  arrived: number;
  oldest_wait_s: number | null;
}

/** `proofs` selects each one's `due_at`: null if it is due, but Curio does not say since when. */
function byMinuteDue(about: string, proofs: string): Query<Unposted> {
  return {
    about,
    sql: `
      SELECT (60 * least(720, greatest(0, ceil(extract(epoch FROM due_at - now()) / 60))))::int AS in_s,
             count(*)::int AS count,
             count(*) FILTER (WHERE due_at > ${AN_HOUR_AGO} AND due_at <= now())::int AS arrived,
             extract(epoch FROM now() - min(due_at))::float8 AS oldest_wait_s
      FROM (${proofs}) AS proofs
      GROUP BY 1`,
  };
}

// PoRep may start three epochs after its seed. Mainnet's epoch 0 was at 1598306400.
const SEED_TIME = 'to_timestamp(1598306400 + 30 * (seed_epoch + 3))';

// A seed long before its own sector belongs to a test network, whose epochs we cannot date.
// The stages before the seed are estimates: 150 epochs after the precommit, half of its four hours
// of batching, the trees, and SDR.
const SEALING = `
  SELECT CASE
    WHEN after_precommit_msg_success AND ${SEED_TIME} < create_time - interval '30 days' THEN NULL
    WHEN after_precommit_msg_success AND seed_epoch IS NOT NULL THEN ${SEED_TIME}
    WHEN after_precommit_msg THEN now() + interval '80 minutes'
    WHEN after_tree_r THEN now() + interval '200 minutes'
    WHEN after_sdr THEN now() + interval '4 hours'
    ELSE now() + interval '8 hours'
  END AS due_at
  FROM sectors_sdr_pipeline
  WHERE NOT failed AND NOT after_commit_msg_success AND NOT after_porep AND task_id_porep IS NULL`;

const SNAP = `
  SELECT CASE WHEN NOT after_encode THEN now() + interval '15 minutes' END AS due_at
  FROM sectors_snap_pipeline
  WHERE NOT failed AND NOT after_prove AND task_id_prove IS NULL AND (after_encode OR data_assigned)`;

// Unlike a sector, a market proof whose task ran out of retries gets a new task by itself.
const MARKET = `
  SELECT least(obtained_at, now()) AS due_at
  FROM proofshare_queue
  WHERE NOT compute_done AND NOT EXISTS (SELECT FROM harmony_task WHERE id = compute_task_id)`;

export const UNPOSTED: Record<ProofType, Query<Unposted>> = {
  PoRep: byMinuteDue('due and upcoming PoRep proofs (sectors_sdr_pipeline)', SEALING),
  UpdateProve: byMinuteDue('due and upcoming snap proofs (sectors_snap_pipeline)', SNAP),
  PSProve: byMinuteDue('due market proofs (proofshare_queue)', MARKET),
};
