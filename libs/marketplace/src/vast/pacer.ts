import { backOff, MINUTE, SECOND, type Instant } from '@drover/fleet';

/** Most urgent first: a destroy ends a bill, and a look-up confirms that it did. */
const PRIORITIES = ['destroy', 'look_up', 'create', 'read'] as const;
export type Priority = (typeof PRIORITIES)[number];

const FIRST_BACKOFF = SECOND;
const LONGEST_BACKOFF = 30 * SECOND;

/** However long one reply asks us to stay away, destroys cannot wait for hours. */
const LONGEST_PAUSE = 5 * MINUTE;

/** After a pause, calls leave one by one, so that a second 429 stops the less urgent ones. */
const RELEASE_GAP = 100;

interface Waiter {
  rank: number;
  deadline: number;
  resolve: (admitted: boolean) => void;
}

/** Lets every call through until vast.ai complains, then holds them all for as long as it asks. */
export class Pacer {
  private pausedUntil = 0;
  private pausedUntilByWall: Instant = 0;
  private complaints = 0;
  private waiters: Waiter[] = [];
  private timer: NodeJS.Timeout | undefined;

  /** By the wall clock. Every other time here is by `performance.now()`. */
  get resumesAt(): Instant {
    const byWall = Math.round(Date.now() + this.pausedUntil - performance.now());
    // The clocks tick apart, so the time is worked out again only if the wall clock has stepped.
    if (Math.abs(byWall - this.pausedUntilByWall) > SECOND) this.pausedUntilByWall = byWall;
    return this.pausedUntilByWall;
  }

  get paused(): boolean {
    return performance.now() < this.pausedUntil;
  }

  /** True when the call may go; false as soon as a pause is known to outlast its deadline. */
  turn(priority: Priority, deadline = Infinity): Promise<boolean> {
    if (this.pausedUntil > deadline) return Promise.resolve(false);
    if (!this.paused && !this.timer) return Promise.resolve(true);
    return new Promise((resolve) => {
      this.waiters.push({ rank: PRIORITIES.indexOf(priority), deadline, resolve });
      this.waiters.sort((a, b) => a.rank - b.rank);
      if (!this.timer) this.releaseAt(this.pausedUntil);
    });
  }

  slowDown(requestedWait: number | null): void {
    // Calls that were in flight together are refused together, and count as one complaint.
    if (this.paused && requestedWait === null) return;
    const byDefault = backOff(++this.complaints, FIRST_BACKOFF, LONGEST_BACKOFF);
    const wait = Math.min(requestedWait ?? byDefault, LONGEST_PAUSE);
    this.pausedUntilByWall = Math.max(this.resumesAt, Date.now() + wait);
    this.pausedUntil = Math.max(this.pausedUntil, performance.now() + wait);
    this.dismiss(({ deadline }) => deadline < this.pausedUntil);
  }

  noteAccepted(): void {
    if (!this.paused) this.complaints = 0;
  }

  close(): void {
    this.pausedUntil = 0;
    clearTimeout(this.timer);
    this.timer = undefined;
    this.dismiss(() => true);
  }

  private dismiss(givesUp: (waiter: Waiter) => boolean): void {
    for (const waiter of this.waiters.filter(givesUp)) waiter.resolve(false);
    this.waiters = this.waiters.filter((waiter) => !givesUp(waiter));
  }

  private releaseAt(instant: number): void {
    this.timer = setTimeout(() => this.releaseNext(), instant - performance.now());
  }

  private releaseNext(): void {
    this.timer = undefined;
    if (this.waiters.length === 0) return;
    const paused = this.paused;
    if (!paused) this.waiters.shift()?.resolve(true);
    this.releaseAt(paused ? this.pausedUntil : performance.now() + RELEASE_GAP);
  }
}
