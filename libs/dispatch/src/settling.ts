import { SECOND } from '@drover/fleet';
import { attemptsWith, blamesNobody, workKindOf, type Attempt, type Job } from './job';
import {
  jobAt,
  tallied,
  withEffect,
  withJob,
  withWorker,
  workerOf,
  type Context,
  type Queue,
} from './queue';

const FAILURES_IN_A_ROW = 3;
const COMPARISONS_KEPT = 20;

/**
 * Curio was given a proof, and has sent the job again. The proof may be forged, but a restart or a
 * failed write on Curio's side looks the same. So its worker is only watched more closely.
 */
export function cameBack(
  before: Queue,
  again: Job,
  attempts: readonly Attempt[],
  context: Context,
): Queue {
  const proved = attempts.at(-1);
  if (!proved) return withJob(before, again);
  const { key, request_id } = again;
  const { uuid, id, work_ms } = proved;
  const error = 'Curio was given its proof, and sent the job again.';
  const job: Job = {
    ...again,
    attempts: attempts.with(-1, { ...proved, outcome: 'returned', error }),
  };
  let queue = tallied(withJob(before, job), uuid, { work_s: work_ms / SECOND }, context);
  queue = withEffect(queue, { type: 'ended', outcome: 'returned' });
  if (blamesNobody(job)) {
    return job.attempts.reduce((next, attempt) => unsuspected(next, attempt.uuid, key), queue);
  }
  const suspected_for = [...workerOf(queue, uuid).suspected_for, key].slice(-COMPARISONS_KEPT);
  return withEffect(withWorker(queue, uuid, { suspected_for }), {
    type: 'ask_why_returned',
    job: key,
    request_id,
    attempt: id,
  });
}

/** Curio's history shows that the job came back for some other reason than its proof. */
export function excuse(queue: Queue, key: string, attemptId: string, cause: string): Queue {
  const job = jobAt(queue, key);
  const returned = job?.attempts.find(({ id }) => id === attemptId);
  if (!job || !returned) return queue;
  const excused = { ...returned, excused: true, error: `Curio sent it again after: ${cause}` };
  const attempts = job.attempts.map((one) => (one === returned ? excused : one));
  return unsuspected(withJob(queue, { ...job, attempts }), returned.uuid, key);
}

const unsuspected = (queue: Queue, uuid: string, key: string): Queue =>
  withWorker(queue, uuid, {
    suspected_for: workerOf(queue, uuid).suspected_for.filter((other) => other !== key),
  });

/** Curio has not objected to the proof. Only now does it count, for its worker and against others. */
export function settle(before: Queue, job: Job, context: Context): Queue {
  const queue = withJob(before, { ...job, delivered_at: null });
  const proved = job.attempts.at(-1);
  if (!proved) return queue;
  const counted = tallied(
    queue,
    proved.uuid,
    { done: 1, work_s: proved.work_ms / SECOND, kind: workKindOf(job) },
    context,
  );
  const cleared = withWorker(counted, proved.uuid, { suspected_for: [] });

  const isAnothers = ({ machine }: Attempt) => machine !== proved.machine;
  const failures = attemptsWith(job, 'error', 'timeout').filter(isAnothers);
  const forgeries = attemptsWith(job, 'returned').filter(isAnothers);
  return oneEach(blamesNobody(job) ? [] : forgeries).reduce(
    (next, attempt) => strike(next, job, attempt, context),
    oneEach(failures).reduce(provedElsewhere, cleared),
  );
}

const oneEach = (attempts: Attempt[]): Attempt[] => [
  ...new Map(attempts.map((attempt) => [attempt.uuid, attempt])).values(),
];

function provedElsewhere(before: Queue, { uuid, streak }: Attempt): Queue {
  const streaks = [...workerOf(before, uuid).proved_elsewhere, streak].slice(-COMPARISONS_KEPT);
  const queue = withWorker(before, uuid, { proved_elsewhere: streaks });
  if (streaks.filter((one) => one === streak).length < FAILURES_IN_A_ROW) return queue;
  // If an operator reinstates it, it starts with a clean record.
  return withEffect(withWorker(queue, uuid, { proved_elsewhere: [] }), {
    type: 'report',
    report: { name: 'dispatcher.unhealthy', command: { uuid } },
  });
}

function strike(queue: Queue, { request_id }: Job, attempt: Attempt, context: Context): Queue {
  const { uuid, id: key, host_id } = attempt;
  return withEffect(tallied(queue, uuid, { failed: 1 }, context), {
    type: 'report',
    report: { name: 'dispatcher.strike', command: { uuid, key, request_id, host_id } },
  });
}
