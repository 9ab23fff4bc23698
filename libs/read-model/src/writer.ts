import {
  BEGINNING,
  Conflict,
  unreadable,
  type Checkpoint,
  type Damage,
  type LogEvent,
} from '@drover/bus';
import { isKnownEvent, SNAPSHOT_FORMAT } from '@drover/fleet';
import { Mutex } from 'async-mutex';
import { IsNull, type DataSource, type EntityManager } from 'typeorm';
import { cannotUse, connect, migrate } from './database/connect';
import { CheckpointRow, TABLES, THE_CHECKPOINT } from './database/rows';
import { identityOf } from './database/sqlite-file';
import { MalformedEvent, project } from './projections/project';

export interface Batch {
  /** The checkpoint that the events follow. */
  from: Checkpoint;
  to: Checkpoint;
  events: readonly LogEvent[];
}

const LONGEST_STATEMENT_MS = 60_000;

interface Link {
  source: DataSource;
  /** Of the file that it has open. */
  identity: bigint | null;
}

/** The only way into the tables. One thing at a time, because SQLite has one connection. */
export class ReadModelWriter {
  private readonly turn = new Mutex();

  private constructor(
    private readonly url: string,
    private link: Link,
  ) {}

  /** Connects and migrates. Throws `SetupError`. */
  static async open(url: string): Promise<ReadModelWriter> {
    return new ReadModelWriter(url, await linkTo(url));
  }

  private get source(): DataSource {
    return this.link.source;
  }

  private get isReplaced(): boolean {
    return identityOf(this.url) !== this.link.identity;
  }

  /** Where to go on from. Tables that are missing, or were folded by other rules, start afresh. */
  async resume(): Promise<Checkpoint> {
    const { seq, event_id, format } = await this.turn.runExclusive(async () => {
      if (this.isReplaced) {
        const old = this.source;
        this.link = await linkTo(this.url);
        await old.destroy();
      }
      await migrate(this.source);
      return this.source.manager.findOneByOrFail(CheckpointRow, { key: THE_CHECKPOINT });
    });
    if (format === SNAPSHOT_FORMAT) return { seq, id: event_id };
    await this.rewind();
    return BEGINNING;
  }

  /** Whether the tables are still where this writer left them. */
  isAt(checkpoint: Checkpoint): Promise<boolean> {
    return this.turn.runExclusive(
      () => !this.isReplaced && this.source.manager.existsBy(CheckpointRow, at(checkpoint)),
    );
  }

  /**
   * Moves the rows and the checkpoint together, or throws `Conflict` if another writer has moved
   * them. An event that the rules cannot fold is left out, but only once `report` has resolved.
   */
  async write(batch: Batch, report: (damage: Damage) => Promise<unknown>): Promise<void> {
    let events = batch.events.filter(isKnownEvent);
    for (;;) {
      try {
        await this.transaction(async (manager) => {
          // First, so that it also takes the lock.
          const moved = await manager.update(CheckpointRow, at(batch.from), columnsOf(batch.to));
          if (moved.affected !== 1) throw new Conflict('Another writer has moved the read model.');
          await project(manager, events);
        });
        return;
      } catch (error) {
        if (!(error instanceof MalformedEvent)) throw error;
        await report(unreadable(error.event.seq, error.cause));
        events = events.filter((event) => event !== error.event);
      }
    }
  }

  /** Empties the tables. */
  rewind(): Promise<void> {
    return this.transaction(async (manager) => {
      await manager.update(CheckpointRow, { key: THE_CHECKPOINT }, columnsOf(BEGINNING));
      for (const table of TABLES) await manager.clear(table);
    });
  }

  close(): Promise<void> {
    return this.turn.runExclusive(() => this.source.destroy());
  }

  private transaction(work: (manager: EntityManager) => Promise<void>): Promise<void> {
    return this.turn.runExclusive(() => this.source.transaction(work));
  }
}

async function linkTo(url: string): Promise<Link> {
  const source = await connect(url, LONGEST_STATEMENT_MS);
  try {
    const identity = identityOf(url);
    // A power cut may then cost the last transactions whole, and the log brings them back.
    if (source.options.type === 'sqlite') await source.query('PRAGMA synchronous = NORMAL');
    await migrate(source);
    return { source, identity };
  } catch (error) {
    await source.destroy();
    throw cannotUse(url, error);
  }
}

const columnsOf = ({ seq, id }: Checkpoint) => ({ seq, event_id: id, format: SNAPSHOT_FORMAT });

const at = (checkpoint: Checkpoint) => ({
  key: THE_CHECKPOINT,
  ...columnsOf(checkpoint),
  event_id: checkpoint.id ?? IsNull(),
});
