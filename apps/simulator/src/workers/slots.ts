import {
  frame,
  PROOF_KIND,
  ProveRequest,
  ProveResponse,
  RESULT_STATUS,
  unframe,
} from '@drover/cuzk';
import { JOBS_PER_GPU, SECOND, type Instant } from '@drover/fleet';
import { randomUUID } from 'node:crypto';
import { proofOf } from '../curio';
import type { CallSequence } from './calls';
import type { Prover } from './prover';

export interface Loan {
  /** The daemon's name for the job. */
  id: string;
  secret: string;
  input: Uint8Array;
  kind: 'porep' | 'snap';
  gives_up_at: Instant;
}

/** Gives the body of a success, and null for anything else. */
export type Post = <Body>(path: string, body: object) => CallSequence<Body | null>;

/** The part of a pretend worker that takes jobs from Drover, and reports what came of them. */
export class Slots {
  private held: Loan[] = [];
  private readonly unreported: object[] = [];
  /** It is used again until a job has come for it, since an answer may be lost. */
  private secret = randomUUID();

  constructor(
    private readonly prover: Prover<Loan>,
    private readonly post: Post,
  ) {}

  *work(now: Instant): CallSequence {
    const { prover, unreported } = this;
    const done = prover.advance(now);
    prover.jobs = prover.jobs.filter(({ gives_up_at }) => now < gives_up_at);
    for (const loan of this.held.filter((one) => !prover.jobs.includes(one))) {
      const result = done.includes(loan)
        ? { reply: this.replyTo(loan) }
        : { lost: 'cuzk broke off the call.' };
      unreported.push({ loan: loan.secret, ...result });
    }
    this.held = [...prover.jobs];
    while (unreported[0] && (yield* this.post('/jobs/result', unreported[0]))) unreported.shift();

    while (prover.up && this.held.length < JOBS_PER_GPU * prover.machine.num_gpus) {
      const loan = yield* this.take(now);
      if (!loan) return;
      this.held.push(loan);
      prover.add(loan);
    }
  }

  private *take(now: Instant): CallSequence<Loan | null> {
    const { secret } = this;
    const asked = { loan: secret, wait_s: 0 };
    const next = yield* this.post<{ job: { timeout_s: number } | null }>('/jobs/next', asked);
    const body = next?.job && (yield* this.post<Buffer>('/jobs/input', { loan: secret }));
    const submit = body && ProveRequest.decode(unframe(body)).submit;
    if (!next?.job || !submit) return null;
    this.secret = randomUUID();
    const kind = submit.proof_kind === PROOF_KIND.snap ? 'snap' : 'porep';
    const gives_up_at = now + next.job.timeout_s * SECOND + SECOND;
    return { id: submit.request_id, secret, input: submit.vanilla_proof, kind, gives_up_at };
  }

  private replyTo({ id: job_id, input, kind }: Loan): string {
    const { fault } = this.prover;
    const proof = proofOf(fault === 'forges' ? Buffer.from(job_id) : input, kind);
    const result =
      fault === 'fails_jobs'
        ? { job_id, status: RESULT_STATUS.failed, error_message: 'CUDA error: out of memory' }
        : { job_id, status: RESULT_STATUS.completed, proof };
    return frame(ProveResponse.encode({ result })).toString('base64');
  }
}
