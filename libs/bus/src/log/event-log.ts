import { stamp, type NewEvent, type FleetEvent, type EventType, type Instant } from '@drover/fleet';
import { randomUUID } from 'node:crypto';
import { LogDiverged, Unavailable } from '../errors';
import { SUBJECTS } from '../entries';
import type { Access } from '../jetstream/access';
import { Stream, type Entry, type Pace } from '../jetstream/stream';
import { BEING_RESTORED, lossOf, unfinishedRestore, type Loss } from '../jetstream/setup';

/** A CloudEvent as FLEET stores it. Its type may be one that this release does not know. */
export type StoredEvent<T extends EventType = EventType> = FleetEvent<T> & {
  specversion: '1.0';
  id: string;
  source: string;
  datacontenttype: 'application/json';
};

export type LogEvent<T extends EventType = EventType> = StoredEvent<T> & { seq: number };

/** The last event that a consumer has dealt with. The id shows whether the log still holds it. */
export interface Checkpoint {
  seq: number;
  id: string | null;
}

export const BEGINNING: Checkpoint = { seq: 0, id: null };
export const UNREADABLE = 'drover.unreadable';

interface Range {
  after?: number;
  limit?: number;
  /** Only this instance's events. */
  uuid?: string;
}

/** The stream FLEET: the only source of truth. */
export class EventLog {
  readonly stream: Stream<StoredEvent>;

  constructor(access: Access) {
    this.stream = new Stream(access, 'FLEET', { type: UNREADABLE } as unknown as StoredEvent);
  }

  /** Throws `Conflict` unless the log still ends at `after`. Only the controller may append. */
  async append(decided: NewEvent, now: Instant, after: number): Promise<LogEvent> {
    const event: StoredEvent = {
      specversion: '1.0',
      id: randomUUID(),
      source: 'drover/controller',
      datacontenttype: 'application/json',
      ...stamp(decided, now),
    };
    const seq = await this.stream.append(subjectOf(decided), event, { lastSequence: after });
    return { seq, ...event };
  }

  head(): Promise<number> {
    return this.stream.head();
  }

  /** How many events are missing by the stream's own count, and whether it replaces a lost one. */
  async integrity(): Promise<{ missing: number; loss: Loss | null }> {
    const { state, config } = await this.stream.info();
    if (config.description === BEING_RESTORED) throw new Unavailable(unfinishedRestore().message);
    return { missing: state.last_seq - state.messages, loss: lossOf(config) };
  }

  async fleetId(): Promise<string | undefined> {
    const created = (await this.stream.last('fleet.fleet.created'))?.value;
    return created?.type === 'drover.fleet.created' ? created.data.fleet_id : undefined;
  }

  async read({ uuid, ...range }: Range = {}): Promise<LogEvent[]> {
    const filter = uuid && SUBJECTS.instanceEvents(uuid);
    return (await this.stream.read({ ...range, filter })).map(toEvent);
  }

  async *scan(after = 0, uuid?: string): AsyncGenerator<LogEvent[]> {
    const filter = uuid && SUBJECTS.instanceEvents(uuid);
    for await (const batch of this.stream.scan({ after, filter })) yield batch.map(toEvent);
  }

  /**
   * A sequence number not long before the first event since that time. JetStream's own times will not do,
   * since after a restore they are all those of the restore.
   */
  async seqBefore(time: Instant): Promise<number> {
    const head = await this.head();
    for (let back = 1; back < head; back *= 2) {
      const event = (await this.stream.at(head - back))?.value;
      if (event && Date.parse(event.time) < time) return head - back;
    }
    return 0;
  }

  /** Every event after the checkpoint, in order. Throws `LogDiverged` if the log loses its tail. */
  async *follow(
    from: Checkpoint,
    signal: AbortSignal,
    pace: Pace = {},
  ): AsyncGenerator<LogEvent[]> {
    let checkpoint = from;
    const onConnect = async () => {
      if (!(await this.holds(checkpoint))) throw new LogDiverged(checkpoint.seq);
    };
    const following = { ...pace, after: from.seq, signal, onConnect };
    for await (const batch of this.stream.follow(following)) {
      // As in a scan. Other streams' followers must not skip, since a lost stream counts anew.
      const events = batch.filter(({ seq }) => seq > checkpoint.seq).map(toEvent);
      if (events.length === 0) continue;
      checkpoint = checkpointAfter(events) ?? checkpoint;
      yield events;
    }
  }

  /** Whether the log continues from this checkpoint. One that lost its tail may have regrown. */
  async holds({ seq, id }: Checkpoint): Promise<boolean> {
    if (seq === 0) return true;
    const entry = await this.stream.at(seq);
    return entry ? id === null || toEvent(entry).id === id : seq <= (await this.head());
  }
}

export function checkpointAfter(events: readonly LogEvent[]): Checkpoint | null {
  const last: Partial<LogEvent> | undefined = events.at(-1);
  return last?.seq ? { seq: last.seq, id: last.id ?? null } : null;
}

const toEvent = ({ seq, value }: Entry<StoredEvent>): LogEvent => ({ seq, ...value });

/** `fleet.instance.UUID.NAME`, `fleet.machine.ID.NAME`, and `fleet.ENTITY.NAME` for the rest. */
export function subjectOf({ type, subject }: Pick<NewEvent, 'type' | 'subject'>): string {
  const [, entity = '', name = ''] = type.split('.');
  if (entity !== 'instance' && entity !== 'machine') return `fleet.${entity}.${name}`;
  return `fleet.${entity}.${subject.replace(/[^\w-]/g, '_')}.${name}`;
}
