import type { Endpoint } from '@drover/config';
import { CuzkClient, PROOF_KIND, RESULT_STATUS, type Submit } from '@drover/cuzk';
import { HOUR, MINUTE, SECOND, type Instant } from '@drover/fleet';
import { createHash } from 'node:crypto';
import type { Random } from './random';

const BYTES = { porep: 1920, snap: 3072 };

/** Stands for a SNARK: it has the right length, and fits only its own input. */
export const proofOf = (input: Uint8Array, kind: keyof typeof BYTES = 'porep'): Buffer =>
  Buffer.alloc(BYTES[kind], createHash('sha256').update(input).digest());

/** One of Curio's PoRep tasks. */
export interface Task {
  submit: Pick<Submit, 'request_id' | 'proof_kind' | 'vanilla_proof'>;
  failures: number;
  /** When it may be claimed. Never while a call for it is open. */
  due_at: Instant;
}

const MOST_ATTEMPTS = 10;
/** Beyond this no more are posted, so that a queue which nobody serves stays small. */
const MOST_TASKS = 2000;

/** A Curio node with a cuzk address: it calls, checks each proof, and tries again. It has no clock. */
export class PretendCurio {
  readonly tasks = new Set<Task>();
  readonly counts = { posted: 0, accepted: 0, refused: 0, given_up: 0 };
  /** Calls that have not been answered. */
  open = 0;

  constructor(private readonly maxPending: number) {}

  post(count = 1): void {
    for (let more = Math.min(count, MOST_TASKS - this.tasks.size); more > 0; more--) {
      const request_id = `porep-1000-${++this.counts.posted}`;
      const vanilla_proof = Buffer.from(`the input of ${request_id}`);
      const submit = { request_id, proof_kind: PROOF_KIND.porep, vanilla_proof };
      this.tasks.add({ submit, failures: 0, due_at: -Infinity });
    }
  }

  /** The tasks to call about now. Tell `answered` of each. */
  claim(now: Instant): Task[] {
    const claimed: Task[] = [];
    for (const task of this.tasks) {
      if (this.open === this.maxPending) break;
      if (task.due_at > now) continue;
      task.due_at = Infinity;
      this.open++;
      claimed.push(task);
    }
    return claimed;
  }

  /** Null for a call that failed. Returns whether the proof was taken. */
  answered(task: Task, proof: Uint8Array | null, now: Instant): boolean {
    this.open--;
    const isRight = proof !== null && proofOf(task.submit.vanilla_proof).equals(proof);
    if (proof) this.counts[isRight ? 'accepted' : 'refused']++;
    if (!isRight) task.due_at = now + Math.min(2 ** ++task.failures * SECOND, 2 * MINUTE);
    if (task.failures === MOST_ATTEMPTS) this.counts.given_up++;
    if (isRight || task.failures === MOST_ATTEMPTS) this.tasks.delete(task);
    return isRight;
  }
}

const CLAIM_EVERY_MS = 100;

/** Has it call a dispatcher over gRPC, on the real clock. Returns how to stop that. */
export function startCurio(curio: PretendCurio, dispatcher: Endpoint): () => void {
  const client = new CuzkClient(dispatcher);
  const timer = setInterval(() => {
    for (const task of curio.claim(Date.now())) {
      void client
        .prove(task.submit)
        .then((result) => (result?.status === RESULT_STATUS.completed ? result.proof : null))
        .catch(() => null)
        .then((proof) => curio.answered(task, proof, Date.now()));
    }
  }, CLAIM_EVERY_MS);
  return () => {
    clearInterval(timer);
    client.close();
  };
}

/** When proofs arrive, for ever: minutes of heavy demand, then minutes of next to none. */
export function* burstyArrivals(random: Random, start: Instant): Generator<Instant, never> {
  for (let from = start, burst = true; ; burst = !burst) {
    const until = from + (burst ? random.between(3, 5) : random.between(2.5, 4)) * MINUTE;
    const gap = HOUR / (burst ? random.between(800, 1200) : random.between(15, 60));
    for (let at = from + random.exponential(gap); at < until; at += random.exponential(gap))
      yield at;
    from = until;
  }
}
