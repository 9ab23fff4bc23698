import { Conflict, messageOf, pause, Unavailable, type LogEvent } from '@drover/bus';
import { HOUR, MINUTE } from '@drover/fleet';
import type { Runtime } from '@drover/runtime';
import { Bookmark, placeBefore, START, type Place } from '../bookmark';
import { call, type Failure } from '../http';
import { firstLetter, nextLetter, WEBHOOK_ALERT, type Letter } from './letters';
import { webhookMetrics } from './metrics';
import { payloadOf } from './payload';

const ALERTS = 'fleet.alert.*';
const FIRST_PAUSE_MS = 500;
const LONGEST_PAUSE_MS = 5 * MINUTE;
const FAILURES_BEFORE_ALERT = 4;
/** These say that the message is at fault. Sent again, it would block all that follow it. */
const REFUSALS = new Set([400, 413, 422]);

/** Carries alerts to the webhook from a checkpoint of its own, so that the thread never waits. */
export class Courier {
  private readonly bookmark: Bookmark<Place | null>;
  private readonly metrics: ReturnType<typeof webhookMetrics>;
  /** Null until this log has had a webhook. Undefined until the bookmark is read. */
  private place: Place | null | undefined;
  private failures = 0;

  constructor(
    private readonly runtime: Runtime,
    private readonly address: string,
  ) {
    this.bookmark = new Bookmark(runtime.bus, 'webhook');
    this.metrics = webhookMetrics(runtime.metrics);
  }

  async run(signal: AbortSignal): Promise<void> {
    while (!signal.aborted) {
      try {
        await this.turn(signal);
      } catch (error) {
        if (error instanceof Conflict) this.place = undefined;
        else if (!(error instanceof Unavailable)) throw error;
        this.runtime.log.debug(`Alerts wait for NATS: ${messageOf(error)}`);
        await pause(FIRST_PAUSE_MS, signal);
      }
    }
  }

  private async turn(signal: AbortSignal): Promise<void> {
    const { bus } = this.runtime;
    if (this.place === undefined) this.place = await this.bookmark.load();
    if (this.place && !(await bus.log.holds(this.place))) {
      await this.moveTo(await placeBefore(bus, this.place));
    }
    const entries = await bus.log.journal.read({ after: this.place?.seq, filter: ALERTS });
    const waiting = entries.map(({ seq, value }): LogEvent => ({ seq, ...value }));
    this.metrics.backlog.set(waiting.length);

    const letter = this.place ? nextLetter(waiting) : firstLetter(waiting);
    if (letter) await this.deliver(letter, signal);
    else if (this.place) await this.alertAfter(this.place, signal);
    else await this.moveTo(START);
  }

  /**
   * The bookmark moves before the call and back after a failure. So neither a crash nor a twin
   * repeats a message, at the price of one whose call a crash cuts short.
   */
  private async deliver({ lines, through }: Letter, signal: AbortSignal): Promise<void> {
    const from = this.place;
    await this.moveTo({ seq: through.seq, id: through.id, time: through.time });
    if (lines.length === 0) return;
    const failure = await call(this.address, { json: payloadOf(lines) });
    if (!failure) {
      this.succeeded();
      return;
    }

    const isRefused = REFUSALS.has(failure.status ?? 0);
    this.failed(failure, isRefused);
    if (isRefused) return;
    this.place = from;
    await this.bookmark.save(from ?? null);
    const backOff = Math.min(FIRST_PAUSE_MS * 2 ** (this.failures - 1), LONGEST_PAUSE_MS);
    await pause(Math.max(backOff, Math.min(failure.retryAfterMs ?? 0, HOUR)), signal);
  }

  private async moveTo(place: Place): Promise<void> {
    await this.bookmark.save(place);
    this.place = place;
  }

  /** Returns at the next alert event, and after a break, in which the log may have lost its tail. */
  private async alertAfter(place: Place, signal: AbortSignal): Promise<void> {
    const broken = new AbortController();
    let connections = 0;
    const alerts = this.runtime.bus.log.journal.follow({
      after: place.seq,
      filter: ALERTS,
      signal: AbortSignal.any([signal, broken.signal]),
      onConnect() {
        if (++connections > 1) broken.abort();
        return Promise.resolve();
      },
    });
    await alerts.next();
    await alerts.return(undefined);
  }

  private succeeded(): void {
    this.metrics.attempts.inc({ result: 'delivered' });
    this.failures = 0;
    this.runtime.bus.commands.tell('service.clear_alert', { key: WEBHOOK_ALERT });
  }

  private failed({ problem }: Failure, isDropped: boolean): void {
    this.metrics.attempts.inc({ result: isDropped ? 'dropped' : 'failed' });
    const message = `An alert did not reach the webhook (${problem}). Check DROVER_WEBHOOK_URL.`;
    if (++this.failures === 1 || isDropped) this.runtime.log.warn(message);
    if (this.failures !== FAILURES_BEFORE_ALERT && !isDropped) return;
    const alarm = { key: WEBHOOK_ALERT, severity: 'warning', message } as const;
    this.runtime.bus.commands.tell('service.alert', alarm);
  }
}
