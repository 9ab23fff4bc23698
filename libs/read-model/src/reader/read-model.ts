import { pause, Unavailable, type Checkpoint, type LogEvent } from '@drover/bus';
import {
  EMPTY_FLEET,
  evolve,
  SNAPSHOT_FORMAT,
  type Action,
  type ActionStatus,
  type RateHistory,
  type Instant,
  type Instruction,
  type Machine,
  type Note,
  type Settings,
} from '@drover/fleet';
import { IsNull, LessThanOrEqual, Not } from 'typeorm';
import {
  ActionRow,
  AlertRow,
  CheckpointRow,
  InstructionRow,
  MachineRow,
  NoteRow,
  OverviewRow,
  rowKey,
  SettingChangeRow,
  CHECKPOINT_KEY,
} from '../database/rows';
import { Statements } from '../database/statements';
import type { AlertRecord } from '../projections/messages';
import { EMPTY_OVERVIEW, type Overview } from '../projections/fleet';
import { Connection } from './connection';
import { InstanceQueries } from './instances';

const WAIT_MS = 3000;
const LONGEST_PAUSE_MS = 100;
const MOST_CLEARED_ALERTS = 100;

/**
 * Answers queries on a connection of its own. It connects when it is first asked, and whenever
 * the database or its tables are not there it throws `Unavailable`, until they are.
 */
export class ReadModel {
  private readonly connection: Connection;
  readonly instances: InstanceQueries;

  constructor(url: string) {
    this.connection = new Connection(url);
    this.instances = new InstanceQueries(this.connection);
  }

  /** For start-up: throws `SetupError` if the database cannot be reached. It may still be empty. */
  async check(): Promise<void> {
    await this.connection.open();
  }

  async checkpoint(): Promise<Checkpoint> {
    const { seq, event_id } = await this.checkpointRow();
    return { seq, id: event_id };
  }

  private checkpointRow(): Promise<CheckpointRow> {
    return this.connection.read((manager) =>
      manager.findOneByOrFail(CheckpointRow, { key: CHECKPOINT_KEY }),
    );
  }

  /** Rows that another release folded have another shape, until the projector rebuilds them. */
  private async usableCheckpoint(): Promise<Checkpoint> {
    const { seq, event_id, format } = await this.checkpointRow();
    if (seq === 0 || format === SNAPSHOT_FORMAT) return { seq, id: event_id };
    throw new Unavailable(
      "The read model is another release's: the projector has yet to rebuild it.",
    );
  }

  /** Resolves once the tables include that event. */
  async waitFor(seq: number, { waitMs = WAIT_MS } = {}): Promise<Checkpoint> {
    const began = performance.now();
    for (;;) {
      const found = await this.usableCheckpoint().catch((error: unknown) => error as Unavailable);
      if (!(found instanceof Unavailable) && found.seq >= seq) return found;
      const waited = performance.now() - began;
      if (waited >= waitMs) throw found instanceof Unavailable ? found : behind(found, seq);
      // The projector is usually a millisecond or two behind. If it is not, there is no hurry.
      await pause(Math.min(1 + waited / 4, LONGEST_PAUSE_MS));
    }
  }

  /** The fleet's id, why it is frozen, the settings, the models' track records and the runbook. */
  async overview(): Promise<Overview> {
    const [stored] = await this.connection.bodies<Overview, OverviewRow>(OverviewRow, {});
    const settings = { ...EMPTY_OVERVIEW.settings, ...stored?.settings };
    return { ...EMPTY_OVERVIEW, ...stored, settings };
  }

  /** As they are, or as they were at a past time. */
  async settings(at?: Instant): Promise<Settings> {
    if (at === undefined) return (await this.overview()).settings;
    const changes = await this.connection.bodies<LogEvent, SettingChangeRow>(SettingChangeRow, {
      where: { at: LessThanOrEqual(at) },
      order: { seq: 'ASC' },
    });
    return changes.reduce(evolve, EMPTY_FLEET).settings;
  }

  /** All that the fleet has met, or those of them with these ids. */
  async machines(ids?: Iterable<string | number | null>): Promise<Machine[]> {
    if (!ids) return this.connection.bodies(MachineRow, { order: { key: 'ASC' } });
    const keys = [...new Set(ids)].filter((id) => id !== null).map(rowKey);
    const rows = await this.connection.read((manager) =>
      new Statements(manager, MachineRow).select(keys, ['body']),
    );
    return rows.map(({ body }) => JSON.parse(body) as Machine);
  }

  /** The banned machines, latest first. */
  bans(): Promise<Machine[]> {
    return this.connection.bodies(MachineRow, {
      where: { banned_at: Not(IsNull()) },
      order: { banned_at: 'DESC', key: 'ASC' },
    });
  }

  /** What `capacityOf` and `expectedRate` need for these machines, or for all. */
  async rateHistory(machineIds?: Iterable<string | number | null>): Promise<RateHistory> {
    const [{ models, settings }, machines] = await Promise.all([
      this.overview(),
      this.machines(machineIds),
    ]);
    return { models, settings, machines: new Map(machines.map((one) => [one.machine_id, one])) };
  }

  /** Latest first. */
  notes({ machine_id, limit }: { machine_id?: number; limit?: number } = {}): Promise<Note[]> {
    return this.connection.bodies(NoteRow, {
      where: machine_id === undefined ? {} : { machine_id },
      order: { id: 'DESC' },
      take: limit,
    });
  }

  /** Latest first. */
  openAlerts(): Promise<AlertRecord[]> {
    return this.connection.bodies(AlertRow, {
      where: { cleared_at: IsNull() },
      order: { id: 'DESC' },
    });
  }

  /** The last to be cleared comes first. */
  clearedAlerts(): Promise<AlertRecord[]> {
    return this.connection.bodies(AlertRow, {
      where: { cleared_at: Not(IsNull()) },
      order: { cleared_at: 'DESC', id: 'DESC' },
      take: MOST_CLEARED_ALERTS,
    });
  }

  /** Latest first. */
  actions({ status, limit = 200 }: { status?: ActionStatus; limit?: number } = {}) {
    return this.connection.bodies<Action, ActionRow>(ActionRow, {
      where: status ? { status } : {},
      order: { id: 'DESC' },
      take: limit,
    });
  }

  async action(id: number): Promise<Action | null> {
    const where = { key: rowKey(id) };
    const [action] = await this.connection.bodies<Action, ActionRow>(ActionRow, { where });
    return action ?? null;
  }

  /** Those that have not been withdrawn, oldest first. */
  instructions(): Promise<Instruction[]> {
    return this.connection.bodies(InstructionRow, { order: { id: 'ASC' } });
  }

  close(): Promise<void> {
    return this.connection.close();
  }
}

const behind = ({ seq }: Checkpoint, wanted: number) =>
  new Unavailable(
    `The read model is at event ${seq} of ${wanted}: the projector is behind or away.`,
  );
