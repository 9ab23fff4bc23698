import { HOUR, MINUTE, SECOND, type Instant } from '@drover/fleet';
import type { Machine } from '../market/machine';
import type { Proof, ProofQueue } from '../queue/proof-queue';
import { DRIVER_CRASH, exitLine, proofLine, synthesisLine, type Log } from './log-lines';

const KILLED = 137;
const ABORTED = 134;
const MAX_RESTARTS = 2;
const RESTART_DELAY = 2 * MINUTE;

/** How long memory takes to climb to the limit, and so how long a restarted prover lasts. */
const MEMORY_CLIMB = 4 * MINUTE;

const IDLE_MEMORY_SHARE = 0.28;
const BUSY_MEMORY_SHARE = 0.72;
const FATAL_MEMORY_SHARE = 0.99;

/** A proving daemon under its supervisor. It has no clock, and its times are simulated ones. */
export class Prover {
  cordoned = false;
  up = true;
  gave_up = false;
  restarts = 0;
  exit_code: number | null = null;
  completed = 0;
  proof: Proof | null = null;
  /** Of the proof in hand, from 0 to 1. */
  progress = 0;
  started_at: Instant;
  /** When the prover next dies or, if it is down, restarts. */
  private changes_at: Instant;

  constructor(
    readonly machine: Machine,
    private readonly queue: ProofQueue,
    private readonly log: Log,
    public now: Instant,
  ) {
    const { fault, fault_after_ms } = machine;
    const proverFault = fault === 'watchdog' || fault === 'driver_crash' || fault === 'stuck';
    this.started_at = now;
    this.changes_at = proverFault ? now + fault_after_ms : Infinity;
  }

  get memory_limit_bytes(): number {
    return (this.machine.cpu_ram ?? 0) * 2 ** 20;
  }

  /** After a kill the page cache still fills the cgroup, which is the only trace of the cause. */
  get memory_bytes(): number {
    const usual = this.proof ? BUSY_MEMORY_SHARE : IDLE_MEMORY_SHARE;
    const left = this.up ? Math.min(1, (this.changes_at - this.now) / MEMORY_CLIMB) : 0;
    const climb = this.machine.fault === 'watchdog' ? 1 - left : 0;
    return Math.round(this.memory_limit_bytes * (usual + climb * (FATAL_MEMORY_SHARE - usual)));
  }

  get has_gpu(): boolean {
    return this.exit_code !== ABORTED;
  }

  /** Stops short at a death or a restart, so that no report can miss one. */
  advance(to: Instant): void {
    const until = Math.min(to, this.changes_at);
    if (this.up) this.work(until);
    this.now = until;
    if (to < this.changes_at || this.machine.fault === 'stuck') return;
    if (this.up) this.die();
    else this.restart();
  }

  /** Gives back the proof in hand. */
  halt(): void {
    if (this.proof) this.queue.release(this.proof);
    this.proof = null;
    this.up = false;
  }

  private work(until: Instant): void {
    const proofTime = HOUR / this.machine.proofs_hr;
    let time = this.now;
    for (let proof = this.proof ?? this.claim(); proof; proof = this.claim()) {
      const doneAt = time + (1 - this.progress) * proofTime;
      if (doneAt > until) {
        this.progress += (until - time) / proofTime;
        return;
      }
      time = doneAt;
      this.queue.complete(time, proof);
      this.completed++;
      this.log('cuzk', proofLine(proof.id, proofTime / SECOND));
    }
  }

  private claim(): Proof | null {
    this.proof = this.cordoned ? null : this.queue.claim();
    this.progress = 0;
    if (this.proof)
      this.log('cuzk', synthesisLine(this.proof.id, Math.round(this.memory_bytes / 2 ** 30)));
    return this.proof;
  }

  private die(): void {
    this.halt();
    // The watchdog's signal 9 leaves no last words.
    this.exit_code = this.machine.fault === 'watchdog' ? KILLED : ABORTED;
    if (!this.has_gpu) for (const [source, line] of DRIVER_CRASH) this.log(source, line);
    this.gave_up = this.restarts >= MAX_RESTARTS;
    this.changes_at = this.gave_up ? Infinity : this.now + RESTART_DELAY;
    this.log('setup', exitLine(this.exit_code, !this.gave_up));
  }

  private restart(): void {
    this.restarts++;
    this.up = true;
    this.started_at = this.now;
    this.changes_at = this.now + MEMORY_CLIMB;
    if (!this.has_gpu) this.die();
  }
}
