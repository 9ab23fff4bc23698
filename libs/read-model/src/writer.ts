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
import { CheckpointRow, TABLES, CHECKPOINT_KEY } from './database/rows';
import { inodeOf } from './database/sqlite-file';
import { MalformedEvent, project } from './projections/project';

export interface Batch {
  /** The checkpoint that the events follow. */
  from: Checkpoint;
  to: Checkpoint;
  events: readonly LogEvent[];
}

const LONGEST_STATEMENT_MS = 60_000;

interface OpenDatabase {
  source: DataSource;
  /** Of the file that it has open. */
  inode: bigint | null;
}

/** The only way into the tables. One thing at a time, because SQLite has one connection. */
export class ReadModelWriter {
  private readonly mutex = new Mutex();

  private constructor(
    private readonly url: string,
    private database: OpenDatabase,
  ) {}

  /** Connects and migrates. Throws `SetupError`. */
  static async open(url: string): Promise<ReadModelWriter> {
    return new ReadModelWriter(url, await openDatabase(url));
  }

  private get source(): DataSource {
    return this.database.source;
  }

  private get isReplaced(): boolean {
    return inodeOf(this.url) !== this.database.inode;
  }

  /** Where to go on from. Tables that are missing, or were folded by other rules, start afresh. */
  async resume(): Promise<Checkpoint> {
    const { seq, event_id, format } = await this.mutex.runExclusive(async () => {
      if (this.isReplaced) {
        const old = this.source;
        this.database = await openDatabase(this.url);
        await old.destroy();
      }
      await migrate(this.source);
      return this.source.manager.findOneByOrFail(CheckpointRow, { key: CHECKPOINT_KEY });
    });
    if (format === SNAPSHOT_FORMAT) return { seq, id: event_id };
    await this.rewind();
    return BEGINNING;
  }

  /** Whether the tables are still where this writer left them. */
  isAt(checkpoint: Checkpoint): Promise<boolean> {
    return this.mutex.runExclusive(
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
      await manager.update(CheckpointRow, { key: CHECKPOINT_KEY }, columnsOf(BEGINNING));
      for (const table of TABLES) await manager.clear(table);
    });
  }

  close(): Promise<void> {
    return this.mutex.runExclusive(() => this.source.destroy());
  }

  private transaction(work: (manager: EntityManager) => Promise<void>): Promise<void> {
    return this.mutex.runExclusive(() => this.source.transaction(work));
  }
}

async function openDatabase(url: string): Promise<OpenDatabase> {
  const source = await connect(url, LONGEST_STATEMENT_MS);
  try {
    const inode = inodeOf(url);
    // A power cut may then cost the last transactions whole, and the log brings them back.
    if (source.options.type === 'sqlite') await source.query('PRAGMA synchronous = NORMAL');
    await migrate(source);
    return { source, inode };
  } catch (error) {
    await source.destroy();
    throw cannotUse(url, error);
  }
}

const columnsOf = ({ seq, id }: Checkpoint) => ({ seq, event_id: id, format: SNAPSHOT_FORMAT });

const at = (checkpoint: Checkpoint) => ({
  key: CHECKPOINT_KEY,
  ...columnsOf(checkpoint),
  event_id: checkpoint.id ?? IsNull(),
});
