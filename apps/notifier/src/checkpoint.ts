import { BEGINNING, Conflict, SUBJECTS, type Bus, type Checkpoint } from '@drover/bus';
import { randomUUID } from 'node:crypto';

/** A checkpoint with its event's time, by which the place is found again if the event is lost. */
export interface Place extends Checkpoint {
  time: string | null;
}

export const START: Place = { ...BEGINNING, time: null };

/** A place in the log, kept in CHECKPOINTS. Saves are fenced, so a paused replica cannot undo one. */
export class CheckpointStore<Value> {
  private readonly writer = randomUUID();
  private readonly subject: string;
  private revision = 0;

  constructor(
    private readonly bus: Bus,
    name: string,
  ) {
    this.subject = SUBJECTS.checkpoint('notifier', name);
  }

  async load(): Promise<Value | null> {
    const stored = await this.stored();
    this.revision = stored?.revision ?? 0;
    return stored?.value ?? null;
  }

  /** Throws `Conflict` if another replica has saved since `load`. */
  async save(value: Value): Promise<void> {
    const { writer } = this;
    const append = (lastSubjectSequence: number) =>
      this.bus.checkpoints.append(this.subject, { writer, value }, { lastSubjectSequence });
    this.revision = await append(this.revision).catch(async (error: unknown) => {
      if (!(error instanceof Conflict)) throw error;
      // A save of our own may have been stored after we stopped waiting for it, or been lost.
      const stored = await this.stored();
      if (stored && stored.writer !== writer && stored.revision > this.revision) throw error;
      return append(stored?.revision ?? 0);
    });
  }

  private async stored() {
    const entry = await this.bus.checkpoints.last(this.subject);
    return entry && { revision: entry.seq, ...(entry.value as { writer: string; value: Value }) };
  }
}

/**
 * Where to go on from in a log that has lost the event at `lost`, and may have regrown since:
 * the last event that is no later than it. All up to there were dealt with, and none after.
 */
export async function placeBefore({ log }: Bus, lost: Place): Promise<Place> {
  const lostAt = Date.parse(lost.time ?? '');
  for (let seq = Math.min(lost.seq - 1, await log.head()); seq > 0; seq--) {
    const event = (await log.stream.at(seq))?.value;
    if (event && Date.parse(event.time) <= lostAt) return { seq, id: event.id, time: event.time };
  }
  return START;
}
