import { PROOF_KIND, type Submit } from '@drover/cuzk';
import { MINUTE, SECOND, type Instant } from '@drover/fleet';
import { proofOf } from './proof';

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
  private open = 0;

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
