import type { Demand } from '@drover/fleet';
import type { Machine } from './machines';
import type { Snapshot } from './snapshot';
import { PROOF_TYPES, TASKS, type ProofType, type TaskGroup } from './tasks';
import { total } from './total';
import { UNPOSTED, type Unposted } from './unposted';

type UnpostedGroup = Unposted & { type: ProofType };

/** Proofs of one type that wait. Null if Curio does not say since when. */
export interface Waiting {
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
