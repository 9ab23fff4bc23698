import { setImmediate as promisesSettled } from 'node:timers/promises';

/** Virtual time. It jumps from one timer to the next, once all that can happen now has happened. */
export class Clock {
  /** Latest first. */
  private readonly timers: { at: number; action: () => void }[] = [];

  constructor(public now: number) {}

  after(span: number, action: () => void): void {
    const at = this.now + Math.round(span);
    this.timers.splice(this.timers.findLastIndex((timer) => timer.at > at) + 1, 0, { at, action });
  }

  /** Again and again, with `pause()` before each time. */
  every(pause: () => number, action: () => void): void {
    this.after(pause(), () => {
      action();
      this.every(pause, action);
    });
  }

  sleep(span: number): Promise<void> {
    return new Promise((resolve) => this.after(span, resolve));
  }

  /** Lets that much time pass, or less if `isOver` says so. */
  async run(span: number, isOver = () => false): Promise<void> {
    const end = this.now + span;
    await promisesSettled();
    while (!isOver()) {
      if (!(this.timers.at(-1)?.at <= end)) return void (this.now = end);
      const { at, action } = this.timers.pop();
      this.now = at;
      action();
      await promisesSettled();
    }
  }
}
