import { AckPolicy, createInbox, DeliverPolicy, nanos, type Msg, type Subscription } from 'nats';
import type { Unsubscribable } from 'rxjs';
import { Unavailable } from '../errors';
import type { Access } from './access';

export interface Start {
  /** The sequence number after which to begin. */
  after?: number;
  /** Or the time at which to begin, in epoch milliseconds. */
  since?: number;
  /** A subject, with wildcards or without. */
  filter?: string;
}

export interface Delivery {
  seq: number;
  subject: string;
  string(): string;
}

/**
 * A pull that does not end in time shows that its consumer is gone. A single server cannot lose
 * one in silence: it says so, or the connection breaks. So there a follower may wait long.
 */
const PULL_LASTS_MS = { usually: 2000, atRest: 30_000 };
const LATE_BY_MS = 1500;
const PULL_EXPIRED = 408;

/**
 * Reads a stream in order through a throw-away consumer, and fails at the first sign of a lost
 * message. The client's own ordered consumer does much the same, but buffers without limit behind
 * a slow reader, and hides its restarts from readers that must check the log after one.
 */
export class Cursor {
  private readonly inbox: string;
  private readonly subscription: Subscription;
  private readonly watching: Unsubscribable;
  private lastsMs = PULL_LASTS_MS.usually;
  private buffer: Delivery[] = [];
  private delivered = 0;
  private asked = 0;
  private failure: Error | null = null;
  private wake: (() => void) | null = null;

  private constructor(
    private readonly access: Access,
    private readonly consumer: { stream: string; name: string },
    /** How many messages were known to be left when the last one arrived. */
    private left: number,
  ) {
    this.inbox = createInbox(access.inboxPrefix);
    this.watching = access.breaks.subscribe(() => this.fail('The connection to NATS broke'));
    this.subscription = access.connection.subscribe(this.inbox, {
      callback: (error, message) => this.receive(error, message),
    });
  }

  static async open(
    access: Access,
    stream: string,
    { after = 0, since, filter }: Start,
  ): Promise<Cursor> {
    const { name, num_pending } = await access.manager.consumers.add(stream, {
      ...(since === undefined
        ? { deliver_policy: DeliverPolicy.StartSequence, opt_start_seq: after + 1 }
        : {
            deliver_policy: DeliverPolicy.StartTime,
            opt_start_time: new Date(since).toISOString(),
          }),
      filter_subject: filter,
      ack_policy: AckPolicy.None,
      mem_storage: true,
      num_replicas: 1,
      inactive_threshold: nanos(30_000),
    });
    return new Cursor(access, { stream, name }, num_pending);
  }

  get hasMore(): boolean {
    return this.left > 0 || this.buffer.length > 0;
  }

  /** The messages that have arrived. Empty if none came for a while, or the cursor was closed. */
  async next(batch: number): Promise<Delivery[]> {
    if (this.buffer.length === 0 && !this.failure) {
      if (this.asked === 0) this.pull(batch);
      await this.nextMessage();
    }
    if (this.buffer.length === 0 && this.failure) throw this.failure;
    const messages = this.buffer;
    this.buffer = [];
    return messages;
  }

  /** Has the next batch sent while the reader works on the last. At most one ever waits. */
  readAhead(batch: number): void {
    if (this.asked === 0 && this.left > 0 && !this.failure) this.pull(batch);
  }

  close(): void {
    this.wake?.();
    this.watching.unsubscribe();
    if (this.subscription.isClosed() || this.access.connection.isClosed()) return;
    this.subscription.unsubscribe();
    // The server drops an unused consumer by itself, so a failure here costs nothing.
    this.access.manager.consumers
      .delete(this.consumer.stream, this.consumer.name)
      .catch(() => false);
  }

  private pull(batch: number): void {
    const { stream, name } = this.consumer;
    const isAtRest = this.left === 0 && !this.access.connection.info?.cluster;
    this.lastsMs = PULL_LASTS_MS[isAtRest ? 'atRest' : 'usually'];
    // With both options, a pull waits for its first message and ends once it has all there are.
    const request = JSON.stringify({ batch, expires: nanos(this.lastsMs), no_wait: true });
    this.access.connection.publish(`$JS.API.CONSUMER.MSG.NEXT.${stream}.${name}`, request, {
      reply: this.inbox,
    });
    this.asked = batch;
  }

  private nextMessage(): Promise<void> {
    return new Promise((resolve) => {
      const silence = setTimeout(
        () => this.fail('JetStream has stopped answering'),
        this.lastsMs + LATE_BY_MS,
      );
      this.wake = () => {
        clearTimeout(silence);
        this.wake = null;
        resolve();
      };
    });
  }

  private receive(error: Error | null, message: Msg): void {
    if (this.failure) return;
    if (error) this.fail(error.message);
    else if (message.subject !== this.inbox) this.accept(message);
    else if (message.headers?.code === PULL_EXPIRED) [this.asked, this.left] = [0, 0];
    else this.fail(`JetStream ended the read (${message.headers?.status ?? 'no status'})`);
    this.wake?.();
  }

  private accept(message: Msg): void {
    // $JS.ACK.[DOMAIN.ACCOUNT.]STREAM.CONSUMER.TRIES.SEQUENCE.DELIVERY.TIME.LEFT
    const tokens = (message.reply ?? '').split('.');
    const at = tokens.length === 9 ? 5 : 7;
    const seq = Number(tokens[at]);
    if (Number(tokens[at + 1]) !== ++this.delivered) {
      this.fail('A message was lost');
      return;
    }
    this.asked--;
    this.left = Number(tokens[at + 3]);
    this.buffer.push({ seq, subject: message.subject, string: () => message.string() });
  }

  private fail(reason: string): void {
    this.failure = new Unavailable(`${reason}.`);
    this.wake?.();
  }
}
