import { SECOND } from '@drover/fleet';
import { deliver, failed, reopen } from './calls';
import {
  cleaned,
  MACHINES_TO_TRY,
  machinesWith,
  type Job,
  type Loan,
  type Outcome,
  type Proof,
} from './job';
import { withdraw } from './lending';
import {
  jobAt,
  jobLentUnder,
  tallied,
  withEffect,
  withJob,
  withWorker,
  workerOf,
  type Context,
  type Queue,
} from './queue';

/** What a worker says of its loan. `lost`: its daemon ended, or the input did not arrive. */
export type Result = { proof: Proof } | { error: string } | { lost: string };

const PROOF_BYTES = { porep: 1920, snap: 3072, post: 192 };
/** Each costs the operator's uplink. */
const MOST_DOWNLOADS = 3;
/** Enough to tell who has had the job, for a job that goes round for hours. */
const ATTEMPTS_KEPT = 50;

/** Null if the worker holds no such loan, or has used up its downloads. */
export function startDownload(queue: Queue, uuid: string, secret: string): Queue | null {
  const job = jobLentUnder(queue, uuid, secret);
  if (!job?.loan || job.loan.downloads >= MOST_DOWNLOADS) return null;
  return withJob(queue, { ...job, loan: { ...job.loan, downloads: job.loan.downloads + 1 } });
}

export const countDownload = (queue: Queue, uuid: string, bytes: number, context: Context): Queue =>
  tallied(queue, uuid, { traffic_gb: bytes / 1e9 }, context);

/** The worker hung up on its ask. If a job was lent meanwhile, it never heard. */
export function takeBackUnreceived(queue: Queue, uuid: string, secret: string, context: Context) {
  const job = jobLentUnder(queue, uuid, secret);
  const without = withdraw(queue, uuid, secret);
  return job?.loan?.downloads === 0 ? reopen(without, { ...job, loan: null }, context) : without;
}

/** A result for a loan that has ended changes nothing. */
export function receiveResult(
  queue: Queue,
  { uuid, secret }: Pick<Loan, 'uuid' | 'secret'>,
  result: Result,
  context: Context,
): Queue {
  const job = jobLentUnder(queue, uuid, secret);
  if (!job?.loan) return withdraw(queue, uuid, secret);
  if ('error' in result) return endLoan(queue, job, 'error', result.error, context);
  if ('lost' in result) return giveBack(queue, job, result.lost, context);

  const { proof } = result;
  const [got, due] = [proof.bytes.length, PROOF_BYTES[job.kind]];
  if (got !== due) {
    return endLoan(queue, job, 'error', `Its proof has ${got} bytes, not ${due}.`, context);
  }
  const [ended, proved] = withAttempt(queue, job, job.loan, 'proved', null, context);
  const next = withWorker(ended, uuid, { failures: 0, streak: workerOf(queue, uuid).streak + 1 });
  if (job.callers > 0) return deliver(next, proved, proof, context);
  return withJob(next, { ...proved, state: 'done', kept: proof, ended_at: context.now });
}

/** One crash loses all of a worker's jobs, and is nobody's fault. A second is an error. */
export function giveBack(queue: Queue, job: Job, why: string, context: Context): Queue {
  const { loan, attempts } = job;
  if (!loan) return queue;
  const isAgain =
    loan.while_failing ||
    attempts.some(({ machine, excused }) => machine === loan.machine && !excused);
  const ended = endLoan(queue, job, isAgain ? 'error' : 'lost', why, context);
  return isAgain ? ended : failing(ended, loan.uuid, context);
}

/** Its worker is out of service, which says nothing of how it does with this job. */
export function takeAway(before: Queue, job: Job, why: string, context: Context): Queue {
  const queue = endLoan(before, job, 'lost', why, context);
  const lost = jobAt(queue, job.key);
  const last = lost?.attempts.at(-1);
  if (!lost || !last) return queue;
  return withJob(queue, { ...lost, attempts: lost.attempts.with(-1, { ...last, excused: true }) });
}

/** The job goes to another worker. Curio hears of it only when three machines have said no. */
export function endLoan(
  queue: Queue,
  job: Job,
  outcome: 'error' | 'timeout' | 'lost',
  why: string,
  context: Context,
): Queue {
  const { loan } = job;
  if (!loan) return queue;
  const error = cleaned(why) || 'It gave no reason.';
  const [ended, tried] = withAttempt(queue, job, loan, outcome, error, context);
  const work_s = (tried.attempts.at(-1)?.work_ms ?? 0) / SECOND;
  const counted = tallied(
    ended,
    loan.uuid,
    { work_s, failed: outcome === 'lost' ? 0 : 1 },
    context,
  );
  const next = outcome === 'lost' ? counted : failing(counted, loan.uuid, context);
  const isHopeless = outcome === 'error' && machinesWith(tried, 'error') >= MACHINES_TO_TRY;
  if (!isHopeless) return reopen(next, tried, context);
  return failed(next, tried, `It failed on three machines. The last said: ${error}`, context);
}

const failing = (queue: Queue, uuid: string, { now }: Context): Queue =>
  withWorker(queue, uuid, { failures: workerOf(queue, uuid).failures + 1, failed_at: now });

function withAttempt(
  queue: Queue,
  job: Job,
  { id, uuid, machine, host_id, lent_at }: Loan,
  outcome: Outcome,
  error: string | null,
  { now }: Context,
): [Queue, Job] {
  const { working_since, streak } = workerOf(queue, uuid);
  const timing = { lent_at, ended_at: now, work_ms: Math.max(0, now - working_since) };
  const attempt = { id, uuid, machine, host_id, outcome, error, streak, ...timing };
  return [
    withEffect(withWorker(queue, uuid, { working_since: now }), { type: 'ended', outcome }),
    { ...job, loan: null, attempts: [...job.attempts, attempt].slice(-ATTEMPTS_KEPT) },
  ];
}
