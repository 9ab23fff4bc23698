import { lastRenewal, messageOf } from '@drover/bus';
import { HOUR, formatSpan } from '@drover/fleet';
import type { Runtime } from '@drover/runtime';
import type { Installation } from './installation';
import type { Notice } from './webhook/payload';
import type { Webhook } from './webhook/webhook';

const MOST_WAITING = 10;

/**
 * Pages when no command can be recorded, and so no alert either. It keeps everything in memory,
 * and runs with or without the lease, since an outage takes both the log and the lease away.
 */
export class OutageWatch {
  private failingSince: number | null = null;
  private hasPaged = false;
  private waiting: Notice[] = [];
  private notBefore = 0;
  private lastRenewal: number | undefined;

  constructor(
    private readonly runtime: Runtime,
    private readonly installation: Installation,
    private readonly webhook: Webhook,
    private readonly pageAfterMs: number,
  ) {}

  async turn(): Promise<void> {
    const [cause, isOtherActive] = await Promise.all([
      this.runtime.bus.probeController().then(() => null, messageOf),
      this.isOtherActive(),
      this.installation.refresh().catch(() => null),
    ]);
    if (cause === null) this.recovered();
    else this.failed(cause, isOtherActive);
    await this.deliver();
  }

  private failed(cause: string, isOtherActive: boolean): void {
    const lasted = performance.now() - (this.failingSince ??= performance.now());
    if (this.hasPaged || isOtherActive) return;
    if (lasted < this.pageAfterMs || this.installation.mayBeDrill) return;
    this.hasPaged = true;
    this.note(
      'critical',
      `No command can be recorded, so nothing is rented or destroyed, and rentals go on billing. ${cause}`,
    );
  }

  private recovered(): void {
    const lasted = performance.now() - (this.failingSince ?? 0);
    if (this.hasPaged)
      this.note('resolved', `Commands are recorded again, after ${formatSpan(lasted)}.`);
    [this.failingSince, this.hasPaged] = [null, false];
  }

  /** Whether another replica has renewed the lease since the last look. */
  private async isOtherActive(): Promise<boolean> {
    const { bus, isActive } = this.runtime;
    const before = this.lastRenewal;
    this.lastRenewal = await lastRenewal(bus.leases, 'notifier').catch(() => undefined);
    return !isActive() && this.lastRenewal !== undefined && this.lastRenewal !== before;
  }

  private note(state: Notice['state'], message: string): void {
    this.runtime.log.warn(message);
    this.waiting = [...this.waiting, { state, key: 'outage', message }].slice(-MOST_WAITING);
  }

  private async deliver(): Promise<void> {
    if (this.waiting.length === 0 || performance.now() < this.notBefore) return;
    const sent = await this.webhook.send(this.waiting);
    if (typeof sent === 'string') {
      this.waiting = [];
      return;
    }
    this.notBefore = performance.now() + Math.min(sent.retryAfterMs ?? 0, HOUR);
    throw new Error(`a page did not reach the webhook (${sent.problem})`);
  }
}
