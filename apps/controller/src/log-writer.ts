import {
  audit,
  Bus,
  catchUp,
  fold,
  lostLog,
  messageOf,
  StorageFull,
  EMPTY_LOG,
  type Damage,
  type LogState,
} from '@drover/bus';
import type { NewEvent, Fleet, Instant } from '@drover/fleet';
import { Runtime } from '@drover/runtime';
import { Injectable } from '@nestjs/common';
import { Metrics } from './metrics';

/** Folding this many events takes a fraction of a second. */
const EVENTS_PER_SNAPSHOT = 20_000;

/** The log and the fleet that it folds to, kept in step by fenced appends. */
@Injectable()
export class LogWriter {
  private folded: LogState = EMPTY_LOG;
  private mayBeBehind = true;
  private snapshotSeq = 0;
  /** What the fold did not come by. */
  private hidden: Damage[] = [];
  /** The stream's own count of missing events at the last audit. */
  private missing = 0;
  /** The fleet's id, if the log no longer says it. */
  formerId: string | undefined;
  /** When NATS began to refuse events for lack of room, until that has been recorded. */
  refusal: { since: Instant; reason: string } | null = null;

  constructor(
    private readonly bus: Bus,
    private readonly runtime: Runtime,
    private readonly metrics: Metrics,
  ) {}

  get fleet(): Fleet {
    return this.folded.fleet;
  }

  get seq(): number {
    return this.folded.checkpoint.seq;
  }

  /** What is wrong with the log, and has not frozen the fleet yet. */
  get newDamage(): Damage | undefined {
    const damage = [...this.hidden, ...this.folded.damage];
    return damage.find(({ key }) => !this.fleet.freezes.includes(key));
  }

  async open(): Promise<void> {
    this.folded = await this.bus.snapshots.load();
    this.snapshotSeq = this.seq;
  }

  /** Call it when the log may have changed behind our back, as after an outage. */
  markStale(): void {
    this.mayBeBehind = true;
  }

  /** Looks whether the log is still the one that was folded. The next `catchUp` acts on it. */
  async verify(): Promise<void> {
    const { log } = this.bus;
    const [holds, { missing }] = await Promise.all([
      log.holds(this.folded.checkpoint),
      log.integrity(),
    ]);
    if (!holds || missing !== this.missing) this.markStale();
  }

  async catchUp(): Promise<void> {
    if (!this.mayBeBehind) return;
    const { missing, loss } = await this.bus.log.integrity();
    this.formerId = this.fleet.id ?? loss?.fleet_id ?? this.formerId;
    this.advance(await catchUp(this.bus.log, this.folded));
    if (loss) this.note([lostLog(loss)]);
    if (missing !== this.missing) await this.audit();
    [this.missing, this.mayBeBehind] = [missing, false];
  }

  /**
   * The fleet keeps what it knows of the events that are gone. A later fold from the start will
   * not, and so must freeze again: that is why this damage has keys of its own.
   */
  async audit(signal?: AbortSignal): Promise<void> {
    const found = await audit(this.bus.log, signal);
    const known = [...this.fleet.freezes, ...this.folded.damage.map(({ key }) => key)];
    const unknown = found.filter(({ key }) => !known.includes(key));
    this.note(unknown.map(({ key, reason }) => ({ key: `audit:${key}`, reason })));
  }

  /**
   * One append at a time. With several in flight, the one after a rejected append could match a
   * rival's sequence number and pass the fence.
   */
  async append(events: readonly NewEvent[], now: Instant): Promise<void> {
    for (const event of events) {
      const stopTimer = this.metrics.appendSeconds.startTimer();
      try {
        this.advance(fold(this.folded, [await this.bus.log.append(event, now, this.seq)]));
      } catch (error) {
        // After a timeout the event may be stored all the same. Only the log can tell.
        this.markStale();
        if (error instanceof StorageFull) this.refusal ??= { since: now, reason: error.message };
        throw error;
      } finally {
        stopTimer();
      }
    }
  }

  async snapshotIfDue(): Promise<void> {
    // The distance grows with the fleet, so that snapshots stay a fixed share of the work.
    const distance = Math.max(EVENTS_PER_SNAPSHOT, this.fleet.ended.size / 4);
    if (this.seq - this.snapshotSeq >= distance || this.seq < this.snapshotSeq)
      await this.snapshot();
  }

  async snapshot(): Promise<void> {
    const { folded } = this;
    if (folded.checkpoint.seq === this.snapshotSeq) return;
    try {
      await this.bus.snapshots.save(folded);
      this.snapshotSeq = folded.checkpoint.seq;
    } catch (error) {
      this.runtime.log.warn(
        `No snapshot was saved, which only slows the next start: ${messageOf(error)}`,
      );
    }
  }

  private note(damage: Damage[]): void {
    const pending = this.hidden.filter(({ key }) => !this.fleet.freezes.includes(key));
    this.hidden = [...pending, ...damage];
  }

  private advance(folded: LogState): void {
    this.folded = folded;
    this.metrics.logEvents.set(this.seq);
  }
}
