import { placeText } from '@drover/api';
import type { LogEvent } from '@drover/bus';
import { once } from 'node:events';
import type { Writable } from 'node:stream';
import { LIMITS } from '../../limits';

/** A reader that takes nothing for this long while it catches up is dropped too. */
const LONGEST_STALL_MS = 30_000;

/**
 * An event's id is its number. A frame with no data is no event, but its id is the one that an
 * EventSource sends back, so the last frame gives the whole place.
 */
export function framesOf(events: readonly LogEvent[]): string {
  const last = events.at(-1);
  const frames = events.map((event) => `id: ${event.seq}\ndata: ${JSON.stringify(event)}\n\n`);
  return last ? `${frames.join('')}id: ${placeText(last)}\n\n` : '';
}

/** One open stream. Dropping it loses nothing, because it resumes from its last id. */
export class Subscriber {
  constructor(
    private readonly output: Writable,
    /** The last event that it needs no more. */
    public after: number,
    readonly uuid?: string,
    /** The name of its token. */
    readonly token?: string,
  ) {}

  get isGone(): boolean {
    return this.output.destroyed || this.output.writableEnded;
  }

  /** Stored events, at the reader's own pace. */
  async replay(events: readonly LogEvent[]): Promise<void> {
    const frames = framesOf(this.take(events));
    if (frames === '' || this.isGone || this.output.write(frames)) return;
    const waiting = new AbortController();
    const timer = setTimeout(() => this.output.destroy(), LONGEST_STALL_MS);
    const happens = (what: string) => once(this.output, what, waiting).catch(() => undefined);
    await Promise.race([happens('drain'), happens('close')]);
    clearTimeout(timer);
    waiting.abort();
  }

  /** New events, without waiting. Everyone who wants them all shares one copy of their frames. */
  push(events: readonly LogEvent[], all: Buffer): void {
    const wanted = this.take(events);
    if (wanted.length > 0) this.write(wanted.length === events.length ? all : framesOf(wanted));
  }

  tell(notice: LogEvent): void {
    this.write(framesOf([notice]));
  }

  keepAlive(): void {
    this.write(': still here\n\n');
  }

  hangUp(): void {
    if (this.output.writableLength > 0) this.output.destroy();
    else this.output.end();
  }

  private write(frames: Buffer | string): void {
    if (this.isGone) return;
    if (this.output.writableLength > LIMITS.subscriberBacklogBytes) this.output.destroy();
    else this.output.write(frames);
  }

  private take(events: readonly LogEvent[]): LogEvent[] {
    const { after, uuid } = this;
    this.after = Math.max(after, events.at(-1)?.seq ?? 0);
    return events.filter((event) => event.seq > after && (!uuid || isAbout(event, uuid)));
  }
}

const isAbout = ({ type, subject }: LogEvent, uuid: string): boolean =>
  subject === uuid && type.startsWith('drover.instance.');
