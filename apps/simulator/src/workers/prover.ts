import { HOUR, MINUTE, SECOND, type Instant } from '@drover/fleet';
import type { Machine, MachineFault } from '../market/machine';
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

const FATAL = new Set<MachineFault | null>(['watchdog', 'driver_crash', 'prover_down']);
/** The marketplace shows these, and the prover never learns of them. */
const OF_THE_HOST = new Set<MachineFault | null>(['host_offline', 'container_exit']);

/** A proving daemon under its supervisor. It proves its jobs one after the other, and has no clock. */
export class Prover<Job extends { id: string } = { id: string }> {
  up = true;
  gave_up = false;
  restarts = 0;
  exit_code: number | null = null;
  completed = 0;
  jobs: Job[] = [];
  /** Of the first job, from 0 to 1. */
  progress = 0;
  started_at: Instant;
  private breaks_at: Instant;
  /** When the prover next dies or, if it is down, restarts. */
  private changes_at: Instant;

  constructor(
    readonly machine: Machine,
    private readonly log: Log,
    public now: Instant,
    /** Divides the time that its faults take. */
    private readonly speedup = 1,
  ) {
    this.started_at = now;
    this.breaks_at = now + machine.fault_after_ms / speedup;
    this.changes_at = FATAL.has(machine.fault) ? this.breaks_at : Infinity;
  }

  /** What has gone wrong with it by now. */
  get fault(): MachineFault | null {
    const { fault } = this.machine;
    return this.now >= this.breaks_at && !OF_THE_HOST.has(fault) ? fault : null;
  }

  get memory_limit_bytes(): number {
    return (this.machine.cpu_ram ?? 0) * 2 ** 20;
  }

  /** After a kill the page cache still fills the cgroup, which is the only trace of the cause. */
  get memory_bytes(): number {
    const usual = this.jobs.length > 0 ? BUSY_MEMORY_SHARE : IDLE_MEMORY_SHARE;
    const timeLeft = this.up ? (this.changes_at - this.now) * this.speedup : 0;
    const climb = this.machine.fault === 'watchdog' ? 1 - Math.min(1, timeLeft / MEMORY_CLIMB) : 0;
    return Math.round(this.memory_limit_bytes * (usual + climb * (FATAL_MEMORY_SHARE - usual)));
  }

  get has_gpu(): boolean {
    return this.exit_code !== ABORTED;
  }

  /** Its container was stopped, and has started again. A fault to come is put off for as long. */
  startAfresh(now: Instant): void {
    this.breaks_at += now - this.now;
    this.changes_at += now - this.now;
    [this.jobs, this.progress, this.completed] = [[], 0, 0];
    this.now = this.started_at = now;
  }

  add(job: Job): void {
    this.jobs.push(job);
    this.log('cuzk', synthesisLine(job.id, Math.round(this.memory_bytes / 2 ** 30)));
  }

  /**
   * Gives the jobs that it has finished. It stops short at a death or a restart, so that no report
   * can miss one. `more` is asked for work whenever it runs out.
   */
  advance(to: Instant, more: () => Job | null = () => null): Job[] {
    const until = Math.min(to, this.changes_at);
    const worksUntil = this.machine.fault === 'stuck' ? Math.min(until, this.breaks_at) : until;
    const done = this.up ? this.work(Math.max(this.now, worksUntil), more) : [];
    this.now = until;
    if (to < this.changes_at) return done;
    if (this.up) this.die();
    else this.restart();
    return done;
  }

  private work(until: Instant, more: () => Job | null): Job[] {
    const proofTime = HOUR / this.machine.proofs_hr;
    const done: Job[] = [];
    for (let time = this.now; ; this.progress = 0) {
      const next = this.jobs.length === 0 ? more() : null;
      if (next) this.add(next);
      const [job] = this.jobs;
      if (!job) return done;
      const doneAt = time + (1 - this.progress) * proofTime;
      if (doneAt > until) {
        this.progress += (until - time) / proofTime;
        return done;
      }
      time = doneAt;
      done.push(job);
      this.jobs.shift();
      this.completed++;
      this.log('cuzk', proofLine(job.id, proofTime / SECOND));
    }
  }

  private die(): void {
    const { fault } = this.machine;
    [this.up, this.jobs, this.progress] = [false, [], 0];
    // The watchdog's signal 9 leaves no message.
    this.exit_code = fault === 'driver_crash' ? ABORTED : KILLED;
    if (!this.has_gpu) for (const [source, line] of DRIVER_CRASH) this.log(source, line);
    this.gave_up = this.restarts >= MAX_RESTARTS;
    const isOver = this.gave_up || fault === 'prover_down';
    this.changes_at = isOver ? Infinity : this.now + RESTART_DELAY / this.speedup;
    this.log('setup', exitLine(this.exit_code, !isOver));
  }

  private restart(): void {
    this.restarts++;
    this.up = true;
    this.started_at = this.now;
    this.changes_at = this.now + MEMORY_CLIMB / this.speedup;
    if (!this.has_gpu) this.die();
  }
}
