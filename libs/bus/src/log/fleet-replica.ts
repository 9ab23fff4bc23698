import type { Fleet } from '@drover/fleet';
import { filter, firstValueFrom, Subject, timeout, type Observable } from 'rxjs';
import type { Bus } from '../bus';
import { LogDiverged, Unavailable } from '../errors';
import { pause } from '../pause';
import type { LogEvent } from './event-log';
import { catchUp, fold, EMPTY_LOG, type LogState } from './log-state';

const WAIT_MS = 10_000;

/** The services on one connection share one, so that each event is read and folded once. */
const shared = new WeakMap<Bus, Promise<FleetReplica>>();

/** The fleet in memory, kept up to date, for a service that acts on its present state. */
export class FleetReplica {
  private users = 0;
  private readonly batches = new Subject<readonly LogEvent[]>();
  private readonly closing = new AbortController();
  private readonly following: Promise<void>;

  /** The events that have just been folded into `fleet`. Empty after the log was read afresh. */
  readonly changes: Observable<readonly LogEvent[]> = this.batches;

  private constructor(
    private readonly bus: Bus,
    private state: LogState,
  ) {
    this.following = this.follow();
  }

  static async open(bus: Bus): Promise<FleetReplica> {
    const owner = bus.lender ?? bus;
    const opening = shared.get(owner) ?? FleetReplica.load(owner);
    shared.set(owner, opening);
    const replica = await opening;
    replica.users++;
    await replica.waitFor().catch(async (error: unknown) => {
      await replica.close();
      throw error;
    });
    return replica;
  }

  private static async load(bus: Bus): Promise<FleetReplica> {
    try {
      return new FleetReplica(bus, await catchUp(bus.log, await bus.snapshots.load()));
    } catch (error) {
      shared.delete(bus);
      throw error;
    }
  }

  get fleet(): Fleet {
    return this.state.fleet;
  }

  get seq(): number {
    return this.state.checkpoint.seq;
  }

  /** The fleet once it includes that event, or by default all that the log holds now. */
  async waitFor(seq?: number): Promise<Fleet> {
    const wanted = seq ?? (await this.bus.log.head());
    if (this.seq >= wanted) return this.fleet;
    const reached = this.batches.pipe(
      filter(() => this.seq >= wanted),
      timeout(WAIT_MS),
    );
    await firstValueFrom(reached).catch(() => {
      throw new Unavailable(`Event ${wanted} has not arrived.`);
    });
    return this.fleet;
  }

  /** Once for each `open`. */
  async close(): Promise<void> {
    if (--this.users !== 0) return;
    shared.delete(this.bus);
    this.closing.abort();
    await this.following;
    this.batches.complete();
  }

  private async follow(): Promise<void> {
    const { signal } = this.closing;
    while (!signal.aborted) {
      try {
        for await (const events of this.bus.log.follow(this.state.checkpoint, signal)) {
          this.state = fold(this.state, events);
          this.batches.next(events);
        }
      } catch (error) {
        if (!(error instanceof LogDiverged)) throw error;
        await this.refold(signal);
      }
    }
  }

  /** Nothing is shown until the end, because a half-read log asks for rentals that are long past. */
  private async refold(signal: AbortSignal): Promise<void> {
    try {
      this.state = await catchUp(this.bus.log, EMPTY_LOG);
      this.batches.next([]);
    } catch (error) {
      if (!(error instanceof Unavailable)) throw error;
      await pause(250, signal);
    }
  }
}
