import type { OnProgress } from '@drover/bus';
import {
  after,
  decide,
  EMPTY_FLEET,
  nothingObserved,
  ruleFor,
  type CommandInput,
  type Reply,
} from '@drover/fleet';
import { randomUUID } from 'node:crypto';
import type { VastManagerState } from './read';

type Batch = CommandInput<'operator.import'>;
export type SendBatch = (batch: Batch) => Promise<Reply<'operator.import'>>;

const TABLES = ['instances', 'bad_hosts', 'host_perf'] as const;
type Counts = Record<(typeof TABLES)[number], number>;

interface Totals {
  found: Counts;
  added: Counts;
  live: number;
  clashes: string[];
}

/** Small enough for one NATS message, and for workers' commands to get their turn in between. */
const BATCH_ROWS = 25;
/** Fewer are imported before anybody could read a progress line. */
const ROWS_WORTH_SHOWING = 500;

/** Sends all that was read as `operator.import` commands, and counts what was new. */
export async function importState(
  state: VastManagerState,
  send: SendBatch,
  onProgress: OnProgress,
) {
  const none = { instances: 0, bad_hosts: 0, host_perf: 0 };
  const totals: Totals = { found: { ...none }, added: { ...none }, live: 0, clashes: [] };
  const { found, added } = totals;
  for await (const batch of batchesOf(state)) {
    const answer = await send(batch);
    for (const table of TABLES) added[table] += answer[table];
    totals.clashes.push(...answer.remarks);

    const { instances = [], machines = [] } = batch;
    found.instances += instances.length;
    found.bad_hosts += machines.filter(({ ban }) => ban).length;
    found.host_perf += machines.flatMap(({ results }) => results).length;
    totals.live += instances.filter((row) => row.state !== 'killed').length;
    if (state.size >= ROWS_WORTH_SHOWING) onProgress('Instances', found.instances, state.size);
  }
  return totals;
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

/** The controller's rule on an empty fleet in memory. It is given nothing that it could write to. */
export function dryRunSender(): SendBatch {
  let fleet = EMPTY_FLEET;
  const now = Date.now();
  const context = { now, newId: randomUUID, observed: nothingObserved(now) };
  return (batch) => {
    const command = ruleFor('operator.import').schema.parse(batch);
    const decision = decide(fleet, 'operator.import', command, context);
    if (!('reply' in decision)) throw new Error('The import would be refused.');
    fleet = after(fleet, decision.events, now);
    return Promise.resolve(decision.reply);
  };
}
