import type { Instant } from '@drover/fleet';
import { setTimeout } from 'node:timers/promises';

/** The real clock, sped up. It reads zero when it is made. */
export class SimulatedTime {
  private readonly origin = performance.now();

  constructor(readonly speedup: number) {}

  now(): Instant {
    return (performance.now() - this.origin) * this.speedup;
  }

  /** Rejects when the signal aborts. */
  async sleep(span: number, signal: AbortSignal): Promise<void> {
    await setTimeout(span / this.speedup, null, { signal });
  }
}
