import { Conflict, messageOf, pause, Unavailable, type LogEvent } from '@drover/bus';
import { backOff, HOUR, MINUTE } from '@drover/fleet';
import type { Runtime } from '@drover/runtime';
import { Counter, Gauge, type Registry } from 'prom-client';
import { CheckpointStore, placeBefore, START, type Place } from '../checkpoint';
import type { Failure } from '../http';
import type { Installation } from '../installation';
import { firstBatch, isForWebhook, nextBatch, WEBHOOK_ALERT, type Batch } from './batches';
import type { Webhook } from './webhook';

/** Alerts and actions, among the few events that are about no instance or machine. */
const SUBJECTS = 'fleet.*.*';
const FIRST_PAUSE_MS = 500;
const LONGEST_PAUSE_MS = 5 * MINUTE;
const FAILURES_BEFORE_ALERT = 4;
const HOLD_MS = 1000;

/** Sends alerts and approvals to the webhook from a checkpoint of its own, so that the thread never waits. */
export class WebhookSender {
  private readonly checkpoint: CheckpointStore<Place | null>;
  private readonly metrics: ReturnType<typeof webhookMetrics>;
  /** Null until this log has had a webhook. Undefined until the checkpoint is read. */
  private place: Place | null | undefined;
  private isSaved = true;
  private failures = 0;

  constructor(
    private readonly runtime: Runtime,
    private readonly installation: Installation,
    private readonly webhook: Webhook,
  ) {
    this.checkpoint = new CheckpointStore(runtime.bus, 'webhook');
    this.metrics = webhookMetrics(runtime.metrics);
  }

  get isFailing(): boolean {
    return this.failures >= FAILURES_BEFORE_ALERT;
  }

  async run(signal: AbortSignal): Promise<void> {
    while (!signal.aborted) {
      try {
        await this.turn(signal);
      } catch (error) {
        if (error instanceof Conflict) [this.place, this.isSaved] = [undefined, true];
        else if (!(error instanceof Unavailable)) throw error;
        this.runtime.log.debug(`Alerts wait for NATS: ${messageOf(error)}`);
        await pause(FIRST_PAUSE_MS, signal);
      }
    }
  }

  private async turn(signal: AbortSignal): Promise<void> {
    const { bus } = this.runtime;
    if (this.place === undefined) this.place = await this.checkpoint.load();
    if (this.place && !(await bus.log.holds(this.place))) {
      await this.moveTo(await placeBefore(bus, this.place));
    }
    const entries = await bus.log.stream.read({ after: this.place?.seq, filter: SUBJECTS });
    const waiting = entries.map(({ seq, value }): LogEvent => ({ seq, ...value }));
    this.metrics.backlog.set(waiting.filter(isForWebhook).length);

    // After the alerts, so that the fleet is no older than they are.
    const fleet = await this.installation.refresh();
    if (this.installation.mayBeDrill) return pause(HOLD_MS, signal);

    const batch = (this.place ? nextBatch : firstBatch)(waiting, fleet);
    if (batch) return this.deliver(batch, signal);
    this.failures = 0;
    if (this.place && this.isSaved) await this.alertAfter(this.place, signal);
    else await this.moveTo(this.place ?? START);
  }

  /** The checkpoint moves only after the call, so a crash may repeat a message, and never loses one. */
  private async deliver({ notices, through }: Batch, signal: AbortSignal): Promise<void> {
    if (notices.length > 0) {
      const sent = await this.webhook.send(notices);
      if (typeof sent !== 'string') return this.retryLater(sent, signal);
      this.metrics.attempts.inc({ result: sent });
      if (sent === 'shortened')
        this.runtime.log.warn('The webhook refused a message, and took its short form.');
    }
    if (notices.length > 0 || this.failures > 0) {
      this.runtime.bus.commands.sendInBackground('service.clear_alert', { key: WEBHOOK_ALERT });
    }
    this.failures = 0;
    await this.moveTo({ seq: through.seq, id: through.id, time: through.time });
  }

  /** In memory first, or a disk that takes no checkpoint would repeat a message without end. */
  private async moveTo(place: Place): Promise<void> {
    [this.place, this.isSaved] = [place, false];
    await this.checkpoint.save(place);
    this.isSaved = true;
  }

  /** Returns at the next such event, and after a break, in which the log may have lost its tail. */
  private async alertAfter(place: Place, signal: AbortSignal): Promise<void> {
    const broken = new AbortController();
    let connections = 0;
    const alerts = this.runtime.bus.log.stream.follow({
      after: place.seq,
      filter: SUBJECTS,
      signal: AbortSignal.any([signal, broken.signal]),
      onConnect() {
        if (++connections > 1) broken.abort();
        return Promise.resolve();
      },
    });
    await alerts.next();
    await alerts.return(undefined);
  }

  private async retryLater({ problem, retryAfterMs = 0 }: Failure, signal: AbortSignal) {
    this.metrics.attempts.inc({ result: 'failed' });
    const message = `An alert did not reach the webhook (${problem}). Check DROVER_WEBHOOK_URL.`;
    if (++this.failures === 1) this.runtime.log.warn(message);
    if (this.failures === FAILURES_BEFORE_ALERT) {
      const alert = { key: WEBHOOK_ALERT, severity: 'warning', message } as const;
      this.runtime.bus.commands.sendInBackground('service.alert', alert);
    }
    const least = backOff(this.failures, FIRST_PAUSE_MS, LONGEST_PAUSE_MS);
    await pause(Math.max(least, Math.min(retryAfterMs, HOUR)), signal);
  }
}

function webhookMetrics(registry: Registry) {
  const registers = [registry];
  const attempts = new Counter({
    name: 'drover_webhook_deliveries_total',
    help: 'Attempts to deliver a message to the webhook, by result',
    labelNames: ['result'],
    registers,
  });
  for (const result of ['delivered', 'failed', 'shortened']) attempts.inc({ result }, 0);
  const backlog = new Gauge({
    name: 'drover_webhook_backlog_events',
    help: 'Events that wait for the webhook',
    registers,
  });
  return { attempts, backlog };
}
