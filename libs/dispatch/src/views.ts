import { rfc3339, type Instant } from '@drover/fleet';
import { deadlineOf, type Job } from './job';
import type { Context, Queue } from './queue';

/** With these, a long list still fits in one NATS message. */
const ATTEMPTS_SHOWN = 3;

/** A job as operators see it. It holds no secret of a loan's. */
function viewOf(job: Job, { fleet, wall_ahead_ms = 0 }: Context) {
  const timeOf = (instant: Instant) => rfc3339(instant + wall_ahead_ms);
  const timeOrNull = (instant: Instant | null) => (instant === null ? null : timeOf(instant));
  const { request_id, kind, state, loan, attempts, kept, delivered_at } = job;
  const last = attempts.at(-1);
  return {
    id: `${job.number}-${job.key.slice(-12)}`,
    request_id,
    kind,
    market: job.market,
    state,
    uuid: loan?.uuid ?? (state === 'waiting' ? null : (last?.uuid ?? null)),
    attempts: attempts.length + (loan ? 1 : 0),
    settled: state === 'done' && !kept && delivered_at === null,
    received_at: timeOf(job.received_at),
    deadline: timeOf(deadlineOf(job, fleet.settings)),
    lent_at: timeOrNull((loan ?? last)?.lent_at ?? null),
    ended_at: timeOrNull(job.ended_at),
    error: job.error,
    failures: attempts
      .flatMap(({ uuid, outcome, error, ended_at }) =>
        outcome === 'proved' ? [] : [{ uuid, outcome, error: error ?? '', at: timeOf(ended_at) }],
      )
      .slice(-ATTEMPTS_SHOWN),
  };
}

type JobView = ReturnType<typeof viewOf>;

export interface JobList {
  jobs: JobView[];
  /** Of all that are open or ended in the last hour, listed or not. */
  counts: Record<Job['state'], number>;
}

/** Open jobs, oldest first, and then recent ones, latest first. */
export function listJobs(
  queue: Queue,
  { limit, state }: { limit: number; state?: Job['state'] },
  context: Context,
): JobList {
  const open = [...queue.open.values()].sort((a, b) => a.number - b.number);
  const ended = [...queue.unsettled.values(), ...queue.closed.values()].sort(
    (a, b) => (b.ended_at ?? 0) - (a.ended_at ?? 0),
  );
  const all = [...open, ...ended];
  const counts = { waiting: 0, proving: 0, done: 0, failed: 0 };
  for (const job of all) counts[job.state]++;
  const wanted = state ? all.filter((job) => job.state === state) : all;
  return { jobs: wanted.slice(0, limit).map((job) => viewOf(job, context)), counts };
}
