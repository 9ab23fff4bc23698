import { withCall } from './call-history';
import { cleaned, type Job, type Proof, type Request } from './job';
import { hasTaker } from './lending';
import { jobAt, withEffect, withJob, type Context, type Queue } from './queue';
import { cameBack } from './settling';

const SECTOR_BYTES = 32 * 2 ** 30;

const HUNG_UP = 'Curio hung up before a worker had proved it.';

/** Why no worker will ever get this call, or null. */
export function refusalOf(request: Request, { fleet }: Context): string | null {
  if (request.kind === 'post') {
    return (
      'Drover proves no PoSt, because a late one costs faults or a block. Take [Cuzk] out of ' +
      "this node's layers, or turn off EnableWindowPost and EnableWinningPost on it."
    );
  }
  if (request.sector_size !== 0 && request.sector_size !== SECTOR_BYTES) {
    return `cuzk proves only sectors of 32 GiB, and this one has ${request.sector_size} bytes.`;
  }
  return request.market && !hasTaker(request, fleet)
    ? `No worker can take a market job of the kind ${request.kind}. Set proof_kinds=porep,snap.`
    : null;
}

/** So that operators see it among the jobs. */
export function refuseCall(queue: Queue, request: Request, error: string, context: Context): Queue {
  return jobAt(queue, request.key)
    ? queue
    : failed(queue, newJob(queue, request, context), error, context);
}

/** A call that is not refused. It waits for as long as Curio does. */
export function receiveCall(
  before: Queue,
  request: Request,
  timeout_ms: number | null,
  context: Context,
): Queue {
  const { now } = context;
  const open = before.open.count(({ key, callers }) => callers > 0 && key !== request.key) + 1;
  const queue = { ...before, calls: withCall(before.calls, { open, timeout_ms, now }) };

  const known = jobAt(queue, request.key);
  if (!known) return withJob(queue, newJob(queue, request, context));
  if (queue.open.has(known.key)) return withJob(queue, { ...known, callers: known.callers + 1 });
  if (known.kept) return deliver(queue, known, known.kept, context);

  const again = { ...newJob(queue, request, context), received_at: known.received_at };
  if (known.delivered_at !== null) return cameBack(queue, again, known.attempts, context);
  // Its past sends it to a machine that has not had it. What has settled is not judged twice.
  const attempts = known.state === 'done' ? known.attempts.slice(-1) : known.attempts;
  return withJob(queue, { ...again, attempts });
}

/** cuzk cannot cancel, so a loan goes on. Curio's next call may well get its proof. */
export function hangUp(queue: Queue, key: string, context: Context): Queue {
  const job = queue.open.get(key);
  return job ? reopen(queue, { ...job, callers: job.callers - 1 }, context) : queue;
}

/** Puts a job where it belongs now that it has lost a caller or a loan. */
export function reopen(queue: Queue, job: Job, { now }: Context): Queue {
  if (job.loan) return withJob(queue, job);
  if (job.callers > 0) return withJob(queue, { ...job, state: 'waiting' });
  return withJob(queue, { ...job, state: 'failed', ended_at: now, error: HUNG_UP });
}

export function deliver(queue: Queue, job: Job, proof: Proof, { now }: Context): Queue {
  const waited_ms = (job.attempts.at(-1)?.lent_at ?? now) - job.received_at;
  const answer = { proof, waited_ms, total_ms: now - job.received_at };
  const totals = { ...queue.totals, done: queue.totals.done + 1 };
  const done = { state: 'done', callers: 0, kept: null, delivered_at: now, ended_at: now } as const;
  return withEffect(withJob({ ...queue, totals }, { ...job, ...done }), {
    type: 'answer',
    job: job.key,
    answer,
  });
}

export function failed(queue: Queue, job: Job, error: string, { now }: Context): Queue {
  const totals = { ...queue.totals, failed: queue.totals.failed + 1 };
  const ended: Job = { ...job, state: 'failed', callers: 0, ended_at: now, error };
  return withEffect(withJob({ ...queue, totals }, ended), {
    type: 'answer',
    job: job.key,
    answer: { error },
  });
}

const newJob = (
  { calls }: Queue,
  { key, request_id, kind, market }: Request,
  { now }: Context,
): Job => ({
  key,
  request_id: cleaned(request_id),
  kind,
  market,
  number: calls.count,
  state: 'waiting',
  received_at: now,
  callers: 1,
  loan: null,
  attempts: [],
  kept: null,
  delivered_at: null,
  ended_at: null,
  error: null,
});
