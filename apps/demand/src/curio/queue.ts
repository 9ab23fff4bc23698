import type { Demand } from '@drover/fleet';
import { AN_HOUR_AGO } from './history';
import type { Machine } from './machines';
import type { Query, Snapshot } from './snapshot';
import { PROOF_TYPES, TASKS, total, type ProofType, type TaskGroup } from './tasks';

/**
 * Proofs that have no task row yet, by the minute in which they fall due. Curio posts a proof only
 * when it sees a node that could take it, so a fleet at zero would never see one.
 */
interface Unposted {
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

type UnpostedGroup = Unposted & { type: ProofType };

/** Proofs of one type that wait. Null if Curio does not say since when. */
interface Waiting {
  type: ProofType;
  count: number;
  oldest_wait_s: number | null;
}

/** Every unfinished proof, in exactly one of six groups. */
export interface Queue {
  upcoming: UnpostedGroup[];
  due: UnpostedGroup[];
  unowned: TaskGroup[];
  stranded: TaskGroup[];
  /** A node owns them, and its calls to the dispatcher wait for a worker. */
  held: Waiting[];
  running: Pick<TaskGroup, 'type' | 'count'>[];
}

export type Tables = Omit<Queue, 'running'> & { running: TaskGroup[] };

export async function readQueue(snapshot: Snapshot, machines: Machine[] | null): Promise<Tables> {
  const tasks = await snapshot.rows(TASKS);
  const unposted: UnpostedGroup[] = [];
  for (const type of PROOF_TYPES) {
    const groups = (await snapshot.rowsIfPresent(UNPOSTED[type])) ?? [];
    unposted.push(...groups.map((group) => ({ ...group, type })));
  }

  const owned = tasks.filter((group) => group.owner_id !== null);
  const ownerLives = ({ owner_id }: TaskGroup) =>
    machines?.some(({ id, alive }) => alive && id === owner_id) ?? true;
  return {
    upcoming: unposted.filter((group) => group.in_s > 0),
    due: unposted.filter((group) => group.in_s === 0),
    unowned: tasks.filter((group) => group.owner_id === null),
    stranded: owned.filter((group) => !ownerLives(group)),
    held: [],
    running: owned.filter(ownerLives),
  };
}

export function queueFigures({ upcoming, due, unowned, stranded, held, running }: Queue) {
  const pending = [...due, ...unowned, ...stranded, ...held];
  const countsOf = (type?: ProofType) => {
    const matches = (group: { type: ProofType }) => !type || group.type === type;
    return {
      pending: total(pending.filter(matches), 'count'),
      running: total(running.filter(matches), 'count'),
    };
  };
  return {
    ...countsOf(),
    by_type: Object.fromEntries(PROOF_TYPES.map((type) => [type, countsOf(type)])),
    stranded: total(stranded, 'count'),
    due: total(due, 'count'),
    oldest_wait_s: oldestWait(pending),
    upcoming: timeline(upcoming),
  } satisfies Partial<Demand>;
}

function oldestWait(pending: { oldest_wait_s: number | null }[]): number | null {
  const known = pending.flatMap((group) => group.oldest_wait_s ?? []);
  return pending.length > 0 && known.length === 0 ? null : Math.round(Math.max(0, ...known));
}

function timeline(groups: Unposted[]): Demand['upcoming'] {
  const counts = new Map<number, number>();
  for (const { in_s, count } of groups) counts.set(in_s, (counts.get(in_s) ?? 0) + count);
  return [...counts].sort(([a], [b]) => a - b).map(([in_s, count]) => ({ in_s, count }));
}
