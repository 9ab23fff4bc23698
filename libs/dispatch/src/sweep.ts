import {
  HOUR,
  isOutbid,
  isSuspended,
  isWorking,
  SECOND,
  formatSpan,
  type Reachability,
} from '@drover/fleet';
import type { Job } from './job';
import { endLoan, giveBack, takeAway } from './loans';
import { resultsReport, withEffect, withWorker, type Context, type Queue } from './queue';
import { settle } from './settling';

/** A worker that has heard of its job fetches the input at once. */
const TIME_TO_FETCH = 60 * SECOND;
/** So long a job keeps its age, and a proof that nobody received is kept. */
const REMEMBERED_FOR = HOUR;
const MOST_REMEMBERED = 5000;

/** Everything that follows from the passing of time. Without a `reachability`, no worker is late. */
export function sweep(before: Queue, reachability: Reachability | null, context: Context): Queue {
  const { now, fleet } = context;
  let queue = withReachability(before, reachability, context);
  for (const job of before.open.values()) queue = reclaimLoan(queue, job, context);
  for (const job of before.unsettled.values()) {
    const age = now - (job.delivered_at ?? now);
    if (age >= fleet.settings.settle_s * SECOND) queue = settle(queue, job, context);
  }
  return closePeriods(forget(queue, context), context);
}

function withReachability(
  queue: Queue,
  reachability: Reachability | null,
  { now }: Context,
): Queue {
  const { silent, listening_ms } = reachability ?? { silent: queue.silent, listening_ms: 0 };
  const listening_since = Math.max(queue.started_at, now - listening_ms);
  return silent.reduce<Queue>((next, uuid) => withWorker(next, uuid, { unreachable_at: now }), {
    ...queue,
    silent,
    listening_since,
  });
}

function reclaimLoan(queue: Queue, job: Job, context: Context): Queue {
  const { fleet, now } = context;
  if (!job.loan) return queue;
  const { uuid, lent_at, downloads } = job.loan;
  const instance = fleet.instances.get(uuid);
  const lost = (why: string) => takeAway(queue, job, why, context);
  if (!instance || !isWorking(instance)) return lost('Its worker was killed.');
  if (isOutbid(instance) || instance.restarting) {
    // The time that it had the job says nothing about its speed.
    const untimed = withWorker(queue, uuid, { working_since: now });
    return takeAway(untimed, job, 'Its worker was outbid.', context);
  }
  if (isSuspended(instance)) return lost('Its worker was suspended.');
  if (queue.silent.includes(uuid)) return lost('Its worker fell silent.');

  const age = now - Math.max(lent_at, queue.listening_since);
  const timeout = fleet.settings.job_timeout_s * SECOND;
  if (age >= timeout) {
    return endLoan(queue, job, 'timeout', `No answer came in ${formatSpan(timeout)}.`, context);
  }
  const isUnfetched = downloads === 0 && age >= TIME_TO_FETCH;
  return isUnfetched ? giveBack(queue, job, 'Its worker did not fetch it.', context) : queue;
}

function forget(queue: Queue, { now }: Context): Queue {
  let { closed } = queue;
  for (const { key, ended_at } of queue.closed.values()) {
    if (closed.size <= MOST_REMEMBERED && now - (ended_at ?? 0) < REMEMBERED_FOR) break;
    closed = closed.delete(key);
  }
  return { ...queue, closed };
}

/** The log is kept for ever, so it gets each worker's results by period, and not by job. */
function closePeriods(before: Queue, { fleet, now }: Context): Queue {
  let queue = before;
  for (const [uuid, { tally }] of before.workers) {
    const instance = fleet.instances.get(uuid);
    const hasEnded = !instance || !isWorking(instance);
    const isInvolved = ({ attempts }: Job) => attempts.some((attempt) => attempt.uuid === uuid);
    const isOver = hasEnded && !queue.unsettled.some(isInvolved);
    if (tally && (isOver || now - tally.since >= fleet.settings.usage_interval_s * SECOND)) {
      const report = resultsReport(uuid, tally);
      queue = withEffect(withWorker(queue, uuid, { tally: null }), { type: 'report', report });
    }
    if (isOver) queue = { ...queue, workers: queue.workers.delete(uuid) };
  }
  return queue;
}
