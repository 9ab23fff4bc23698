import type { MsgRequest, StreamInfo } from 'nats';
import { Conflict, messageOf, Unavailable } from '../errors';
import { pause } from '../pause';
import type { Access } from './access';
import { Cursor, type Delivery, type Start } from './cursor';
import { publish, type Fence } from './publish';
import { apiErrorCode, type StreamName } from './setup';

export interface Entry<T> {
  seq: number;
  subject: string;
  value: T;
}

interface Range extends Start {
  limit?: number;
  /** How many to have sent at once. */
  batch?: number;
}

export interface Pace {
  /** The longest that a follower may wait between batches, and so hold back an entry. */
  longestDelayMs?: number;
}

interface Follow extends Start, Pace {
  signal: AbortSignal;
  /** Runs before the first read and after every break. What it throws, except `Unavailable`, ends the following. */
  onConnect?: () => Promise<void>;
}

const BATCH = 1000;
const RETRY_PAUSE_MS = 250;
/**
 * A follower that has caught up waits this long, so that a busy stream reaches it in batches. One
 * message at a time would cost it and the server a system call and a wake-up for each.
 */
const BATCH_DELAY_MS = { perMessage: 10, longest: 100 };
/** For a follower that people are watching. */
export const LOW_LATENCY: Pace = { longestDelayMs: 15 };
const NO_SUCH_MESSAGE = 10037;

/** A JetStream stream of JSON values. Whatever goes wrong with NATS is thrown as `Unavailable`. */
export class Stream<T> {
  constructor(
    private readonly access: Access,
    readonly name: StreamName,
    /** Replaces a message that is not JSON. Without it, such a message is left out. */
    private readonly unreadable?: T,
  ) {}

  /** Resolves with its sequence number once JetStream has stored the value. */
  append(subject: string, value: T, fence?: Fence): Promise<number> {
    return this.orUnavailable(publish(this.access, subject, value, fence));
  }

  /** The sequence number of the last append, or zero. */
  async head(): Promise<number> {
    return (await this.info()).state.last_seq;
  }

  info(): Promise<StreamInfo> {
    return this.orUnavailable(this.access.manager.streams.info(this.name));
  }

  /** What the stream holds, and its limit, which is negative if there is none. */
  async size(): Promise<{ bytes: number; max_bytes: number }> {
    const { state, config } = await this.info();
    return { bytes: state.bytes, max_bytes: config.max_bytes };
  }

  /** Deletes a subject's entries, up to and including that one. */
  async purge(filter: string, seq: number): Promise<void> {
    await this.orUnavailable(
      this.access.manager.streams.purge(this.name, { filter, seq: seq + 1 }),
    );
  }

  at(seq: number): Promise<Entry<T> | null> {
    return this.get({ seq });
  }

  /** The latest entry on a subject, which may have wildcards. */
  last(subject: string): Promise<Entry<T> | null> {
    return this.get({ last_by_subj: subject });
  }

  /** What is stored now, oldest first. */
  async read(range: Range = {}): Promise<Entry<T>[]> {
    const entries: Entry<T>[] = [];
    for await (const batch of this.scan(range)) entries.push(...batch);
    return entries;
  }

  /** The same in batches, for more than should be held in memory. */
  async *scan({ limit = Infinity, batch = BATCH, ...start }: Range = {}) {
    const cursor = await this.orUnavailable(Cursor.open(this.access, this.name, start));
    try {
      for (let wanted = limit; wanted > 0 && cursor.hasMore;) {
        // A replica that is behind begins at its own end, and so sends what it catches up on.
        const messages = (await cursor.next(Math.min(wanted, batch))).filter(
          ({ seq }) => seq > (start.after ?? 0),
        );
        wanted -= messages.length;
        if (wanted > 0) cursor.readAhead(Math.min(wanted, batch));
        yield messages.flatMap((message) => this.decode(message));
      }
    } finally {
      cursor.close();
    }
  }

  /** What is stored and what is still to come, in order, through any outage, until the signal. */
  async *follow(following: Follow): AsyncGenerator<Entry<T>[]> {
    const { signal, onConnect, longestDelayMs = BATCH_DELAY_MS.longest, ...start } = following;
    let position = start;
    let hasWarned = false;
    while (!signal.aborted) {
      try {
        await onConnect?.();
        for await (const batch of this.tail(position, longestDelayMs, signal)) {
          hasWarned = false;
          const last = batch.at(-1);
          if (!last) continue;
          position = { after: last.seq, filter: start.filter };
          yield batch;
        }
      } catch (error) {
        if (!(error instanceof Unavailable)) throw error;
        if (!hasWarned)
          this.access.warn(
            `Reading ${this.name} broke off, and is being retried: ${error.message}`,
          );
        hasWarned = true;
        await pause(RETRY_PAUSE_MS, signal);
      }
    }
  }

  private async *tail(start: Start, longestDelayMs: number, signal: AbortSignal) {
    const cursor = await this.orUnavailable(Cursor.open(this.access, this.name, start));
    const close = () => cursor.close();
    signal.addEventListener('abort', close);
    try {
      while (!signal.aborted) {
        const messages = await this.orUnavailable(cursor.next(BATCH));
        cursor.readAhead(BATCH);
        const delayUntil =
          performance.now() + Math.min(messages.length * BATCH_DELAY_MS.perMessage, longestDelayMs);
        yield messages.flatMap((message) => this.decode(message));
        const delayMs = cursor.hasMore ? 0 : delayUntil - performance.now();
        if (delayMs > 0) await pause(delayMs, signal);
      }
    } finally {
      signal.removeEventListener('abort', close);
      close();
    }
  }

  private async get(request: MsgRequest): Promise<Entry<T> | null> {
    try {
      const message = await this.access.manager.streams.getMessage(this.name, request);
      return this.decode(message)[0] ?? null;
    } catch (error) {
      if (apiErrorCode(error) === NO_SUCH_MESSAGE) return null;
      throw this.asUnavailable(error);
    }
  }

  private decode(message: Delivery): Entry<T>[] {
    const { seq, subject } = message;
    try {
      return [{ seq, subject, value: JSON.parse(message.string()) as T }];
    } catch {
      this.access.warn(`Message ${seq} of ${this.name} is not JSON.`);
      return this.unreadable ? [{ seq, subject, value: this.unreadable }] : [];
    }
  }

  private orUnavailable<R>(request: Promise<R>): Promise<R> {
    return request.catch((error: unknown) => Promise.reject(this.asUnavailable(error)));
  }

  private asUnavailable(error: unknown): Error {
    if (error instanceof Unavailable || error instanceof Conflict) return error;
    return new Unavailable(`The stream ${this.name} is out of reach (${messageOf(error)}).`);
  }
}
