import type { CommandInput, Fleet, Instant, Results, WorkKind } from '@drover/fleet';
import { Map, OrderedMap } from 'immutable';
import { NO_CALLS, type CallHistory } from './call-history';
import type { Job, Outcome, Proof } from './job';

type Tally = Results & { since: Instant };

/** What the dispatcher has seen of one worker. */
export interface Worker {
  asked_at: Instant | null;
  /** When it last could not have got through to ask. */
  unreachable_at: Instant;
  /** Since when its time with work has not been put down to an attempt. */
  working_since: Instant;
  /** Jobs in a row that it has not proved. */
  failures: number;
  failed_at: Instant;
  streak: number;
  /** The streak of each recent failure whose job another machine then proved. */
  proved_elsewhere: readonly number[];
  /** The jobs that came back since a proof of its own last settled. */
  suspected_for: readonly string[];
  /** What has not been reported yet. */
  tally: Tally | null;
}

export type Answer = { proof: Proof; waited_ms: number; total_ms: number } | { error: string };

type ReportName = `dispatcher.${'results' | 'strike' | 'unhealthy'}`;

/** A command that the controller must get, however long that takes. */
export type Report = { [N in ReportName]: { name: N; command: CommandInput<N> } }[ReportName];

/** What the rules want done. */
export type Effect =
  | { type: 'answer'; job: string; answer: Answer }
  | { type: 'lent'; uuid: string; secret: string }
  | { type: 'ended'; outcome: Outcome }
  | { type: 'ask_why_returned'; job: string; request_id: string; attempt: string }
  | { type: 'report'; report: Report };

/** All that the dispatcher knows. Immutable: each rule takes one, and gives the next. */
export interface Queue {
  started_at: Instant;
  /** Waiting or proving, by key. */
  open: Map<string, Job>;
  /** Proofs that Curio has been given, and that have not settled. */
  unsettled: Map<string, Job>;
  /** The rest of the last hour's jobs, oldest first. */
  closed: OrderedMap<string, Job>;
  workers: Map<string, Worker>;
  /** Workers that wait for a job, oldest first. */
  asks: readonly { uuid: string; secret: string }[];
  /** Whom the controller has not heard lately. */
  silent: readonly string[];
  /** Since when a gateway has listened without a break. */
  listening_since: Instant;
  calls: CallHistory;
  totals: { done: number; failed: number };
  effects: readonly Effect[];
}

export interface Context {
  /** On a monotonic clock, as all the queue's times are. */
  now: Instant;
  /** How far the wall clock, and so the fleet's times, are ahead of that. */
  wall_ahead_ms?: number;
  fleet: Fleet;
  newId: () => string;
}

export const emptyQueue = (now: Instant): Queue => ({
  started_at: now,
  open: Map(),
  unsettled: Map(),
  closed: OrderedMap(),
  workers: Map(),
  asks: [],
  silent: [],
  listening_since: now,
  calls: NO_CALLS,
  totals: { done: 0, failed: 0 },
  effects: [],
});

const NEW_WORKER: Worker = {
  asked_at: null,
  unreachable_at: 0,
  working_since: 0,
  failures: 0,
  failed_at: 0,
  streak: 0,
  proved_elsewhere: [],
  suspected_for: [],
  tally: null,
};

export const workerOf = ({ workers }: Queue, uuid: string): Worker =>
  workers.get(uuid) ?? NEW_WORKER;

export const withWorker = (queue: Queue, uuid: string, changes: Partial<Worker>): Queue => ({
  ...queue,
  workers: queue.workers.set(uuid, { ...workerOf(queue, uuid), ...changes }),
});

export const jobAt = ({ open, unsettled, closed }: Queue, key: string): Job | undefined =>
  open.get(key) ?? unsettled.get(key) ?? closed.get(key);

/** Files the job where its state says that it belongs. */
export function withJob(queue: Queue, job: Job): Queue {
  const isOpen = job.state === 'waiting' || job.state === 'proving';
  const place = isOpen ? 'open' : job.delivered_at === null ? 'closed' : 'unsettled';
  const [open, unsettled] = [queue.open.delete(job.key), queue.unsettled.delete(job.key)];
  const without = { ...queue, open, unsettled, closed: queue.closed.delete(job.key) };
  return { ...without, [place]: without[place].set(job.key, job) };
}

export const withEffect = (queue: Queue, effect: Effect): Queue => ({
  ...queue,
  effects: [...queue.effects, effect],
});

export const loansOf = ({ open }: Queue, uuid: string): number =>
  open.count(({ loan }) => loan?.uuid === uuid);

export const jobLentUnder = ({ open }: Queue, uuid: string, secret: string): Job | undefined =>
  open.find(({ loan }) => loan?.uuid === uuid && loan.secret === secret);

/** Adds to what the worker has done in this period. */
export function tallied(
  queue: Queue,
  uuid: string,
  { kind, ...more }: Partial<Omit<Results, 'period' | 'by_kind'>> & { kind?: WorkKind },
  { now, newId }: Context,
): Queue {
  const blank = { since: now, done: 0, failed: 0, work_s: 0, traffic_gb: 0 };
  const tally: Tally = workerOf(queue, uuid).tally ?? { ...blank, period: newId() };
  const sum = (figure: keyof typeof more) => tally[figure] + (more[figure] ?? 0);
  const [done, failed, work_s] = [sum('done'), sum('failed'), sum('work_s')];
  const before = kind && tally.by_kind?.[kind];
  const ofKind = {
    done: (before?.done ?? 0) + (more.done ?? 0),
    work_s: (before?.work_s ?? 0) + (more.work_s ?? 0),
  };
  const kinds = kind && { by_kind: { ...tally.by_kind, [kind]: ofKind } };
  return withWorker(queue, uuid, {
    tally: { ...tally, done, failed, work_s, traffic_gb: sum('traffic_gb'), ...kinds },
  });
}

export const resultsReport = (uuid: string, { since, ...results }: Tally): Report => ({
  name: 'dispatcher.results',
  command: { uuid, ...results },
});
