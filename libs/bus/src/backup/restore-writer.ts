import { SetupError } from '@drover/config';
import type { Access } from '../jetstream/access';
import {
  BEING_RESTORED,
  ensureStream,
  STREAM_NAMES,
  streamInfo,
  unfinishedRestore,
  type StreamName,
} from '../jetstream/setup';
import { Stream, type Entry } from '../jetstream/stream';
import { isBeingRenewed } from '../lease';
import { EventLog } from '../log/event-log';
import { isLoss } from '../log/log-state';
import { querySubject } from '../requests/queries';
import { NoResponders } from '../requests/requester';
import { BACKED_UP, type BackedUpStream } from './file';

/** With no other writer, appends may overlap: the first rejection ends the whole restore. */
const APPENDS_IN_FLIGHT = 64;
const CONTROLLER_TIMEOUT_MS = 1500;
/** In events. Workers that register, and rentals that are adopted, may come first. */
const REPLACEMENT_FREEZES_WITHIN = 1000;

const serviceRunning = () =>
  new SetupError('A service of Drover is running on this NATS. Stop them all first.');

/** Fills empty streams from a backup. Until `finish`, the log is marked and no controller starts. */
export class RestoreWriter {
  private readonly heads = new Map<BackedUpStream, number>();
  private replicas = 1;

  constructor(private readonly access: Access) {}

  /** Throws `SetupError` unless there is a log, and no restore has left it unfinished. */
  async requireWholeLog(): Promise<void> {
    const log = await this.info('FLEET');
    if (log?.config.description === BEING_RESTORED) throw unfinishedRestore();
    if (!log?.state.last_seq) {
      throw new SetupError('There is no log here. Check DROVER_DATA_DIR or DROVER_NATS_URL.');
    }
  }

  /**
   * Throws `SetupError` if the target holds data. What an interrupted restore left is dropped, and
   * so is a log that only replaces a lost one.
   */
  async begin(num_replicas: number): Promise<void> {
    const { manager } = this.access;
    const log = await this.info('FLEET');
    const mayDrop =
      log && (log.config.description === BEING_RESTORED || (await this.replacesLostLog()));
    if (!mayDrop) await this.requireNoData();
    await this.requireNoService();
    // The mark is the last thing to go and the first to come, so no leftover is ever without it.
    for (const name of ['SNAPSHOTS', ...BACKED_UP] as const) {
      if (await this.info(name)) await manager.streams.delete(name);
    }
    const mark = { num_replicas, description: BEING_RESTORED };
    if (!(await ensureStream(manager, 'FLEET', mark)).isNew) throw serviceRunning();
    // Without LEASES no service is active, should one have outlived the old streams.
    for (const name of STREAM_NAMES.filter((other) => other !== 'LEASES')) {
      await ensureStream(manager, name, { num_replicas });
    }
    this.replicas = num_replicas;
  }

  /** Stores each entry under its own sequence number. They must come in order. */
  async write(stream: BackedUpStream, entries: Entry<unknown>[]): Promise<void> {
    const target = new Stream<unknown>(this.access, stream);
    let appends: Promise<number>[] = [];
    for (const entry of entries) {
      const head = this.heads.get(stream) ?? 0;
      // Checkpoints are found by subject, and their numbers are mostly gaps.
      const seq = stream === 'CHECKPOINTS' ? head + 1 : entry.seq;
      if (seq > head + 1 || appends.length === APPENDS_IN_FLIGHT) {
        await Promise.all(appends);
        appends = [];
        await this.skipTo(entry.subject, target, head, seq);
      }
      appends.push(target.append(entry.subject, entry.value, { lastSequence: seq - 1 }));
      this.heads.set(stream, seq);
    }
    await Promise.all(appends);
  }

  async finish(): Promise<void> {
    const { manager } = this.access;
    await ensureStream(manager, 'LEASES', { num_replicas: this.replicas });
    await manager.streams.update('FLEET', { description: '' });
  }

  /** Uses up the numbers between `head` and `seq`, which had expired or were lost. */
  private async skipTo(subject: string, target: Stream<unknown>, head: number, seq: number) {
    const { streams } = this.access.manager;
    if (head === 0 && seq > 1) {
      await streams.purge(target.name, { seq });
      return;
    }
    for (let last = head; last < seq - 1; last++) {
      const filler = await target.append(subject, null, { lastSequence: last });
      await streams.deleteMessage(target.name, filler, false);
    }
  }

  /** Whether the log was frozen for a loss before anybody gave it an order, and still is. */
  private async replacesLostLog(): Promise<boolean> {
    const log = new EventLog(this.access);
    const { missing } = await log.integrity();
    if (missing > 0 || (await log.stream.last('fleet.fleet.confirmed'))) return false;
    for (const { type, data } of await log.read({ limit: REPLACEMENT_FREEZES_WITHIN })) {
      if (type === 'drover.fleet.frozen' && isLoss(data.key)) return true;
      if (['operator', 'agent', 'import'].includes(data.actor)) return false;
    }
    return false;
  }

  private async requireNoData(): Promise<void> {
    for (const name of BACKED_UP.toReversed()) {
      if (!(await this.info(name))?.state.messages) continue;
      throw new SetupError(
        `The target holds data already (the stream ${name}), and a restore never overwrites any. ` +
          'Give it a new DROVER_DATA_DIR, or a NATS with no streams.',
      );
    }
  }

  private async requireNoService(): Promise<void> {
    if (!(await this.hasController()) && !(await this.hasRenewals())) return;
    throw serviceRunning();
  }

  /** One whose streams are gone renews no lease, and is about to make them again. */
  private hasController(): Promise<boolean> {
    const pattern = querySubject('controller.watch');
    const packet = { id: '1', pattern, data: { uuid: '' } };
    return this.access.requester
      .request(pattern, packet, { timeoutMs: CONTROLLER_TIMEOUT_MS })
      .then(
        () => true,
        (error: unknown) => !(error instanceof NoResponders),
      );
  }

  private async hasRenewals(): Promise<boolean> {
    if (!(await this.info('LEASES'))?.state.last_seq) return false;
    return isBeingRenewed(new Stream(this.access, 'LEASES'), '*');
  }

  private info(name: StreamName) {
    return streamInfo(this.access.manager, name);
  }
}
