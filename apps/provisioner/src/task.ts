import { messageOf } from '@drover/bus';
import { backOff, SECOND } from '@drover/fleet';
import type { Ports } from './ports';

export interface Task {
  /** Starts whatever is due, and resolves when that has ended. Call it at any time, however often. */
  runDue(): Promise<unknown>;
}

/** Work that is done again and again, one turn at a time. A failure is logged once. */
export class Repeater {
  private busy = false;
  private endedAt = -Infinity;
  private failures = 0;
  private lastFailure: string | null = null;

  constructor(
    /** For the log: "Listing the rentals". */
    private readonly what: string,
    private readonly ports: Pick<Ports, 'monotonic' | 'wakeIn' | 'warn'>,
    /** The pause after a turn, given how many have failed in a row. */
    private readonly pause: (failures: number) => number,
  ) {}

  /** No turn is running, and the pause is over. */
  get isDue(): boolean {
    return !this.busy && this.leftMs <= 0;
  }

  private get leftMs(): number {
    return this.endedAt + this.pause(this.failures) - this.ports.monotonic();
  }

  /** Takes a turn if one is due, and asks to be woken for the next. Never throws. */
  async ifDue(turn: () => Promise<unknown>): Promise<void> {
    if (this.isDue) await this.take(turn);
    if (!this.busy) this.ports.wakeIn(this.leftMs);
  }

  private async take(turn: () => Promise<unknown>): Promise<void> {
    this.busy = true;
    const failure = await turn().then(() => null, messageOf);
    if (failure !== null && failure !== this.lastFailure) {
      this.ports.warn(`${this.what} failed: ${failure}`);
    }
    this.lastFailure = failure;
    this.failures = failure === null ? 0 : this.failures + 1;
    this.endedAt = this.ports.monotonic();
    this.busy = false;
  }
}

export const monitorInterval = ({ replica }: Pick<Ports, 'replica'>): number =>
  replica.fleet.settings.monitor_interval_s * SECOND;

/** Nothing after a success; otherwise a second, doubling up to two listings' time. */
export const retryPause =
  (ports: Pick<Ports, 'replica'>) =>
  (failures: number): number =>
    backOff(failures, SECOND, 2 * monitorInterval(ports));
