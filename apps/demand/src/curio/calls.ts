import type { CallFigures, QueueFigures } from '@drover/dispatch';
import { JOBS_PER_GPU, type DispatchFigures, type WorkerMode } from '@drover/fleet';
import type { Machine } from './machines';
import { queueFigures, type Queue, type Tables } from './queue';
import { PROOF_TYPES, total, type ProofType } from './tasks';

/** How the fleet gets its work. */
export interface Dispatch {
  mode: WorkerMode;
  /** Null until Curio has called. */
  figures: QueueFigures | null;
}

/** A calling node that runs claims a task in seconds, and retries one within two minutes. */
const CLAIMS_WITHIN_S = 600;
const NO_WORK = { pending: 0, upcoming: [], oldest_wait_s: 0, arrivals_per_hr: null };

export const typeOf = ({ kind, market }: CallFigures): ProofType =>
  market ? 'PSProve' : kind === 'snap' ? 'UpdateProve' : 'PoRep';

/** A node that owns proofs and has no GPU is one that calls the dispatcher. */
export const callersAmong = (machines: Machine[]): Machine[] =>
  machines.filter(({ has_gpu }) => !has_gpu);

/** A call is an owned task too, so it is not added. But its proof waits until it is lent. */
export function withCalls(tables: Tables, callers: Machine[], calls: CallFigures[]): Queue {
  const byType = PROOF_TYPES.map((type) => {
    const isOfType = (group: { type: ProofType }) => group.type === type;
    const open = calls.filter((group) => typeOf(group) === type);
    const owned = tables.running.filter(isOfType);
    // A caller owns a task for a while before it has the input to call with.
    const ages = owned
      .filter(({ owner_id }) => callers.some(({ id }) => id === owner_id))
      .flatMap(({ ages_s }) => ages_s ?? [])
      .sort((a, b) => b - a);
    const lent = total(open, 'proving');
    const ours = Math.max(ages.length, lent + total(open, 'waiting'));
    const others = total(owned, 'count') - ours;
    // The table was read a moment after the dispatcher, and may show some as pending already.
    const pending = total([...tables.unowned, ...tables.stranded].filter(isOfType), 'count');
    const count = ours - lent - Math.min(pending, Math.max(0, -others));
    // The oldest are lent first.
    const oldest_wait_s = Math.max(ages[lent] ?? 0, ...open.map((group) => group.oldest_wait_s));
    return {
      held: count > 0 ? [{ type, count, oldest_wait_s }] : [],
      running: { type, count: Math.max(0, others) + lent },
    };
  });
  return {
    ...tables,
    held: byType.flatMap(({ held }) => held),
    running: byType.map(({ running }) => running),
  };
}

export function dispatchFigures(
  queue: Queue,
  figures: QueueFigures | null,
  arrivals_per_hr: number | null,
): DispatchFigures {
  const ownOnly = figures?.calls.filter(({ for_rentals }) => !for_rentals) ?? [];
  const snapIsOwnOnly = ownOnly.some((group) => typeOf(group) === 'UpdateProve');
  const rentable = <Group extends { type: ProofType }>(groups: Group[]) =>
    groups.filter(({ type }) => type !== 'UpdateProve' || !snapIsOwnOnly);
  const [due, unowned] = [rentable(queue.due), rentable(queue.unowned)];
  const [stranded, held] = [rentable(queue.stranded), rentable(queue.held)];
  const shown = queueFigures({
    ...queue,
    due,
    unowned,
    stranded,
    held,
    upcoming: rentable(queue.upcoming),
  });
  // The table does not say of which kind a market proof is.
  const ofMarket = total(
    ownOnly.filter(({ market }) => market),
    'waiting',
  );
  const hasOwnOnlyWork = snapIsOwnOnly && Object.values(queue).some(hasSnap);
  const unclaimed = total([...due, ...unowned], 'count');
  const claimed = Math.ceil(total(queue.held, 'count') / JOBS_PER_GPU);
  const atLimit = unclaimed > 0 ? Math.max(1, figures?.peak_gpus ?? 0, claimed) : null;
  const for_rentals = {
    pending: Math.max(0, shown.pending - ofMarket),
    upcoming: shown.upcoming,
    oldest_wait_s: shown.oldest_wait_s,
    arrivals_per_hr: hasOwnOnlyWork ? null : arrivals_per_hr,
  };
  const hasStopped =
    claimed === 0 && Math.min(figures?.quiet_s ?? 0, shown.oldest_wait_s ?? 0) > CLAIMS_WITHIN_S;
  return {
    for_rentals: hasStopped ? NO_WORK : for_rentals,
    most_gpus: figures && !hasStopped ? atLimit : 0,
    stopped: hasStopped,
    unclaimed,
    need_machine: figures?.need_machine ?? 0,
    call_timeout_s: figures?.call_timeout_s ?? null,
  };
}

const hasSnap = (groups: Queue[keyof Queue]): boolean =>
  groups.some(({ type, count }) => type === 'UpdateProve' && count > 0);
