import type { CommandInput, Reply } from '@drover/fleet';
import type { VastManagerState } from '@drover/read-model';
import type { Progress } from '../data/progress';

export type Batch = CommandInput<'operator.import'>;
type Answer = Reply<'operator.import'>;
export type Send = (batch: Batch) => Promise<Answer>;

export const TABLES = ['instances', 'bad_hosts', 'host_perf'] as const;
type Counts = Record<(typeof TABLES)[number], number>;

export interface Tally {
  found: Counts;
  added: Counts;
  live: number;
  clashes: string[];
}

/** Small enough for one NATS message, and for workers' commands to get their turn in between. */
const BATCH_ROWS = 25;
/** Fewer are imported before anybody could read a progress line. */
const ROWS_WORTH_SHOWING = 500;

export async function sendAll(state: VastManagerState, send: Send, progress: Progress) {
  const none = { instances: 0, bad_hosts: 0, host_perf: 0 };
  const tally: Tally = { found: { ...none }, added: { ...none }, live: 0, clashes: [] };
  const { found, added } = tally;
  for await (const batch of batchesOf(state)) {
    const answer = await send(batch);
    for (const table of TABLES) added[table] += answer[table];
    tally.clashes.push(...answer.remarks);

    const { instances = [], machines = [] } = batch;
    found.instances += instances.length;
    found.bad_hosts += machines.filter(({ ban }) => ban).length;
    found.host_perf += machines.flatMap(({ results }) => results).length;
    tally.live += instances.filter((row) => row.state !== 'killed').length;
    if (state.size >= ROWS_WORTH_SHOWING) progress.show('Instances', found.instances, state.size);
  }
  return tally;
}

/** The counter goes first, so that a worker that registers meanwhile gets an id of its own. */
async function* batchesOf(state: VastManagerState): AsyncGenerator<Batch> {
  yield { last_runner_id: state.last_runner_id };
  for await (const machines of slices(await state.machines())) yield { machines };
  for await (const instances of slices(state.instances())) yield { instances };
}

async function* slices<Row>(rows: Iterable<Row> | AsyncIterable<Row>): AsyncGenerator<Row[]> {
  const slice: Row[] = [];
  for await (const row of rows) if (slice.push(row) === BATCH_ROWS) yield slice.splice(0);
  if (slice.length > 0) yield slice;
}
