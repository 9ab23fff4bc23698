import { backOff, isKnownEvent } from '@drover/fleet';
import { Server, type CustomTransportStrategy, type MessageHandler } from '@nestjs/microservices';
import { isObservable, lastValueFrom } from 'rxjs';
import type { Bus } from '../bus';
import { LogDiverged, messageOf, Unavailable } from '../errors';
import type { Pace } from '../jetstream/stream';
import { pause } from '../pause';
import { BEGINNING, checkpointAfter, type Checkpoint, type LogEvent } from './event-log';
import { damageIn, lostTail } from './log-state';

/** Where a service keeps its checkpoint, together with its output. */
export interface EventConsumer {
  /** Forgets whatever the handlers did since the last commit, and says where to go on from. */
  resume(): Promise<Checkpoint>;
  /** The handlers have had every event up to this one. */
  commit(checkpoint: Checkpoint): Promise<void>;
  /** The log has lost the event at the checkpoint. `resume` must give one that it does hold. */
  rewind(): Promise<void>;
  /** Aborts if the output is found to have changed since `resume`, which is then called again. */
  readonly invalidated?: AbortSignal;
  readonly pace?: Pace;
}

const FIRST_PAUSE_MS = 200;
const LONGEST_PAUSE_MS = 5000;
const FAILURES_BEFORE_ALERT = 3;

/**
 * Brings FLEET to `@EventPattern` handlers: in order, one at a time, from the consumer's
 * checkpoint. A pattern is an event's type, or the start of one with `*` after it. An event whose
 * handler fails is tried again until it works, with an alert, and never skipped.
 */
export class JetStreamTransport extends Server implements CustomTransportStrategy {
  private readonly closing = new AbortController();
  private readonly handlersByType = new Map<string, MessageHandler[]>();
  private consuming: Promise<void> = Promise.resolve();
  private checkpoint = BEGINNING;

  constructor(
    private readonly bus: Bus,
    /** Called once Nest has built the providers. */
    private readonly consumer: () => EventConsumer,
    private readonly isActive: () => boolean,
  ) {
    super();
  }

  listen(ready: () => void): void {
    this.consuming = this.consume(this.consumer());
    ready();
  }

  /** Lets the current batch finish. */
  async close(): Promise<void> {
    this.closing.abort();
    await this.consuming;
  }

  /** How many events the consumer has yet to deal with. */
  async lag(): Promise<number> {
    return Math.max(0, (await this.bus.log.head()) - this.checkpoint.seq);
  }

  on(): never {
    throw new Error('The JetStream transport emits no events of its own.');
  }

  unwrap(): never {
    throw new Error('The JetStream transport has no server of its own. Inject the Bus.');
  }

  private async consume(consumer: EventConsumer): Promise<void> {
    const { signal } = this.closing;
    const key = `stuck:${this.bus.name}`;
    let [failures, ownFailures] = [0, 0];
    // The process before this one may have left the alert open.
    let mayBeAlerting = true;
    while (!signal.aborted) {
      try {
        await this.resume(consumer, signal, () => {
          if (mayBeAlerting) this.bus.commands.sendInBackground('service.clear_alert', { key });
          [failures, ownFailures, mayBeAlerting] = [0, 0, false];
        });
      } catch (error) {
        const message = `The ${this.bus.name} is stuck, and keeps trying: ${describe(error)}`;
        if (++failures === FAILURES_BEFORE_ALERT) this.logger.error(message);
        ownFailures = (await this.isOutage()) ? 0 : ownFailures + 1;
        if (ownFailures === FAILURES_BEFORE_ALERT) {
          this.bus.commands.sendInBackground('service.alert', {
            key,
            severity: 'critical',
            message,
          });
          mayBeAlerting = true;
        }
        await pause(backOff(failures, FIRST_PAUSE_MS, LONGEST_PAUSE_MS), signal);
      }
    }
  }

  /**
   * While NATS restarts, and until the lease is renewed after that, every handler fails. An alert
   * about it would arrive when all is well again, and blame the consumer.
   */
  private async isOutage(): Promise<boolean> {
    if (!this.isActive() || this.closing.signal.aborted) return true;
    return this.bus.probeController().then(
      () => false,
      () => true,
    );
  }

  private async resume(consumer: EventConsumer, signal: AbortSignal, onCommit: () => void) {
    this.checkpoint = await consumer.resume();
    const until = consumer.invalidated ? AbortSignal.any([signal, consumer.invalidated]) : signal;
    try {
      for await (const events of this.bus.log.follow(this.checkpoint, until, consumer.pace)) {
        // The controller may have started from a snapshot, and never come by this part of the log.
        for (const damage of damageIn(events, this.checkpoint)) {
          await this.bus.commands.send('service.freeze', damage);
        }
        for (const event of events) await this.handle(event);
        const reached = checkpointAfter(events) ?? this.checkpoint;
        await consumer.commit(reached);
        this.checkpoint = reached;
        onCommit();
      }
    } catch (error) {
      if (!(error instanceof LogDiverged)) throw error;
      // First, because after the rewind nobody would know any more that events were lost.
      if (!(await this.isLossKnown())) {
        await this.bus.commands.send('service.freeze', lostTail(this.checkpoint));
      }
      await consumer.rewind();
    }
  }

  /** A second freeze would put a poorer reason in the place of a restore's, or a lost log's. */
  private async isLossKnown(): Promise<boolean> {
    await this.bus.probeController();
    const last = (name: string) => this.bus.log.stream.last(`fleet.fleet.${name}`);
    const [frozen, confirmed] = [await last('frozen'), await last('confirmed')];
    if (frozen?.value.type !== 'drover.fleet.frozen') return false;
    return /^(restore|lost):/.test(frozen.value.data.key) && frozen.seq > (confirmed?.seq ?? 0);
  }

  /** `Server.handleEvent` would swallow a handler's error, and knows no wildcards. */
  private async handle(event: LogEvent): Promise<void> {
    if (!isKnownEvent(event)) return;
    try {
      for (const handler of this.handlersOf(event.type)) {
        const result: unknown = await handler(event);
        if (isObservable(result)) await lastValueFrom(result, { defaultValue: null });
      }
    } catch (error) {
      throw new Unavailable(`event ${event.seq} (${event.type}) failed: ${describe(error)}`);
    }
  }

  private handlersOf(type: string): MessageHandler[] {
    const known = this.handlersByType.get(type);
    if (known) return known;
    const handlers = [...this.messageHandlers]
      .filter(([pattern]) =>
        pattern.endsWith('*') ? type.startsWith(pattern.slice(0, -1)) : pattern === type,
      )
      .map(([, handler]) => handler);
    this.handlersByType.set(type, handlers);
    return handlers;
  }
}

const describe = (error: unknown): string => messageOf(error).slice(0, 500);
