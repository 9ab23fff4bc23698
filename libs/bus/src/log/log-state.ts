import { EMPTY_FLEET, evolveDraft, isKnownEvent, type Fleet } from '@drover/fleet';
import { messageOf, Unavailable } from '../errors';
import type { Loss } from '../jetstream/setup';
import {
  BEGINNING,
  checkpointAfter,
  UNREADABLE,
  type Checkpoint,
  type EventLog,
  type LogEvent,
} from './event-log';

export interface Damage {
  /** The same damage has the same key, whenever it is found. */
  key: string;
  reason: string;
}

/** The fleet as of one event, and what was wrong with the log on the way there. */
export interface LogState {
  fleet: Fleet;
  checkpoint: Checkpoint;
  damage: readonly Damage[];
}

export const EMPTY_LOG: LogState = { fleet: EMPTY_FLEET, checkpoint: BEGINNING, damage: [] };

/** One is enough to freeze the fleet. A ruined log must not fill the memory with the rest. */
const MOST_DAMAGE_KEPT = 10;

export function fold(state: LogState, events: readonly LogEvent[]): LogState {
  const fleet = { ...state.fleet };
  const damage = [...state.damage, ...damageIn(events, state.checkpoint)];
  for (const event of events) {
    try {
      if (isKnownEvent(event)) evolveDraft(fleet, event);
    } catch (error) {
      damage.push(unreadable(event.seq, error));
    }
  }
  const checkpoint = checkpointAfter(events) ?? state.checkpoint;
  return { fleet, checkpoint, damage: damage.slice(-MOST_DAMAGE_KEPT) };
}

/** What is missing from the events that follow a checkpoint, or is no event at all. */
export function damageIn(events: readonly LogEvent[], after: Checkpoint): Damage[] {
  const damage: Damage[] = [];
  let { seq } = after;
  for (const event of events) {
    if (event.seq !== seq + 1) damage.push(gap(seq + 1, event.seq - 1));
    seq = event.seq;
    if (!isReadable(event)) damage.push(unreadable(seq, new Error('it is not a CloudEvent')));
  }
  return damage;
}

const isReadable = ({ type }: { type?: unknown }) =>
  typeof type === 'string' && type !== UNREADABLE;

export const unreadable = (seq: number, cause: unknown): Damage => ({
  key: `event:${seq}`,
  reason: `event ${seq} cannot be read (${messageOf(cause).slice(0, 200)})`,
});

const gap = (from: number, to: number): Damage => ({
  key: `gap:${from}-${to}`,
  reason: `events ${from} to ${to} are missing from the log`,
});

export const lostTail = ({ seq, id }: Checkpoint): Damage => ({
  key: `tail:${seq}:${id ?? ''}`,
  reason: `the log has lost its latest events, and no longer holds event ${seq}`,
});

export const lostLog = ({ found_at }: Loss): Damage => ({
  key: `lost:${found_at}`,
  reason: `NATS had lost the whole log at ${found_at}, and this is a new one`,
});

/** Whether a freeze has that key because the log was found to have lost its end, or everything. */
export const isLoss = (key: string): boolean => /^(lost|tail):/.test(key);

/** Reads the whole log for damage, which a snapshot or a checkpoint beyond it would hide. */
export async function audit(log: EventLog, signal?: AbortSignal): Promise<Damage[]> {
  const head = await log.head();
  let [damage, reached]: [Damage[], Checkpoint] = [[], BEGINNING];
  for await (const events of log.scan()) {
    if (signal?.aborted) return [];
    damage = [...damage, ...damageIn(events, reached)].slice(-MOST_DAMAGE_KEPT);
    reached = checkpointAfter(events) ?? reached;
  }
  return reached.seq < head ? [...damage, await gapAtEnd(log, reached.seq, head)] : damage;
}

async function gapAtEnd(log: EventLog, reached: number, head: number): Promise<Damage> {
  if (await log.stream.at(head)) throw new Unavailable('The replica that was read is behind.');
  return gap(reached + 1, head);
}

/** Folds all that the log holds now. If it no longer continues from `start`, it begins afresh. */
export async function catchUp(log: EventLog, start: LogState): Promise<LogState> {
  const continues = await log.holds(start.checkpoint);
  let state = continues ? start : { ...EMPTY_LOG, damage: [lostTail(start.checkpoint)] };
  const head = await log.head();
  if (state.checkpoint.seq >= head) return state;

  for await (const events of log.scan(state.checkpoint.seq)) state = fold(state, events);
  const { seq } = state.checkpoint;
  if (seq >= head) return state;
  const damage = [...state.damage, await gapAtEnd(log, seq, head)];
  return { ...state, checkpoint: { seq: head, id: null }, damage };
}
