import { KEEP_ALIVE_MS } from '@drover/api';
import {
  LogDiverged,
  LOW_LATENCY,
  Unavailable,
  type Checkpoint,
  type EventLog,
  type LogEvent,
} from '@drover/bus';
import { framesOf, type Subscriber } from './subscriber';

/** One reader of the log, shared by all subscribers that are up to date. It ends with the last. */
export class Broadcast {
  private readonly everyone = new Set<Subscriber>();
  private readonly upToDate = new Set<Subscriber>();
  private readonly ending = new AbortController();
  /** The last event that went out. */
  private seq: number;
  private readonly keepingAlive = setInterval(() => {
    for (const subscriber of this.upToDate) subscriber.keepAlive();
  }, KEEP_ALIVE_MS);

  constructor(
    private readonly log: EventLog,
    from: Checkpoint,
  ) {
    this.seq = from.seq;
    void this.relay(from);
  }

  get size(): number {
    return this.everyone.size;
  }

  get hasEnded(): boolean {
    return this.ending.signal.aborted;
  }

  /** It reads by itself until it has passed the broadcast, and joins in that same tick. */
  async add(subscriber: Subscriber): Promise<void> {
    this.everyone.add(subscriber);
    while (subscriber.after < this.seq) {
      const { seq } = this;
      for await (const events of this.log.scan(subscriber.after, subscriber.uuid)) {
        await subscriber.replay(events);
        if (subscriber.isGone) return;
      }
      // A cluster's replica may lag, and what it lacks must not be passed over.
      if (subscriber.after < seq && !subscriber.uuid) throw new Unavailable('The log is behind.');
      subscriber.after = Math.max(subscriber.after, seq);
    }
    if (!subscriber.isGone) this.upToDate.add(subscriber);
  }

  remove(subscriber: Subscriber): void {
    this.everyone.delete(subscriber);
    this.upToDate.delete(subscriber);
    if (this.size === 0) this.end();
  }

  end(): void {
    this.ending.abort();
    clearInterval(this.keepingAlive);
    for (const subscriber of this.everyone) subscriber.hangUp();
  }

  private dropRevoked(events: readonly LogEvent[]): void {
    for (const { type, data } of events) {
      if (type !== 'drover.token.revoked') continue;
      for (const subscriber of this.everyone)
        if (subscriber.token === data.name) subscriber.hangUp();
    }
  }

  private async relay(from: Checkpoint): Promise<void> {
    try {
      for await (const events of this.log.follow(from, this.ending.signal, LOW_LATENCY)) {
        this.seq = events.at(-1)?.seq ?? this.seq;
        this.dropRevoked(events);
        const frames = Buffer.from(framesOf(events));
        for (const subscriber of this.upToDate) subscriber.push(events, frames);
      }
    } catch (error) {
      if (!(error instanceof LogDiverged)) throw error;
      this.end();
    }
  }
}
