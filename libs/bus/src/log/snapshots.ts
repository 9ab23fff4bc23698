import { fromSnapshot, SNAPSHOT_FORMAT, toSnapshot, type Snapshot } from '@drover/fleet';
import { randomUUID } from 'node:crypto';
import { promisify } from 'node:util';
import { constants, gunzip, gzip } from 'node:zlib';
import { messageOf } from '../errors';
import type { Access } from '../jetstream/access';
import { Stream } from '../jetstream/stream';
import { EMPTY_LOG, type LogState } from './log-state';

const LATEST = 'snapshot.latest';
const partsOf = (id: string) => `snapshot.parts.${id}`;
/** In base64, this stays under the megabyte that NATS allows a message by default. */
const PART_BYTES = 512 * 1024;
const PARTS_AT_ONCE = 8;

type Stored = Omit<LogState, 'fleet'> & { format: number; fleet: Snapshot };

/** Services in one process share what the first has unpacked, which is immutable. */
let unpacked: { id: string; state: LogState } | undefined;

/**
 * Keeps start-up short. It is only a cache: without it, the whole log is folded. A snapshot is
 * gzipped JSON in parts, and counts once its id is on `snapshot.latest`. The client's object store
 * would do, but takes longer to hash it in JavaScript than we take to unpack it.
 */
export class Snapshots {
  readonly stream: Stream<string>;

  constructor(private readonly access: Access) {
    this.stream = new Stream(access, 'SNAPSHOTS');
  }

  async load(): Promise<LogState> {
    try {
      const id = (await this.stream.last(LATEST))?.value;
      if (id === undefined) return EMPTY_LOG;
      if (unpacked?.id !== id) unpacked = { id, state: await unpack(await this.bytesOf(id)) };
      return unpacked.state;
    } catch (error) {
      this.access.warn(`The snapshot cannot be read, so the whole log is: ${messageOf(error)}`);
      return EMPTY_LOG;
    }
  }

  async save(state: LogState): Promise<void> {
    const [id, bytes] = [randomUUID(), await pack(state)];
    const before = await this.stream.head();
    for (let at = 0; at < bytes.length; at += PART_BYTES) {
      await this.stream.append(partsOf(id), bytes.toString('base64', at, at + PART_BYTES));
    }
    await this.stream.append(LATEST, id);
    if (before > 0) await this.access.manager.streams.purge('SNAPSHOTS', { seq: before + 1 });
  }

  private async bytesOf(id: string): Promise<Buffer> {
    const parts: Buffer[] = [];
    for await (const batch of this.stream.scan({ filter: partsOf(id), batch: PARTS_AT_ONCE })) {
      parts.push(...batch.map(({ value }) => Buffer.from(value, 'base64')));
    }
    return Buffer.concat(parts);
  }
}

function pack(state: LogState): Promise<Buffer> {
  const stored: Stored = { ...state, format: SNAPSHOT_FORMAT, fleet: toSnapshot(state.fleet) };
  return promisify(gzip)(JSON.stringify(stored), { level: constants.Z_BEST_SPEED });
}

/** gzip's checksum finds a part that is missing or damaged. */
async function unpack(bytes: Buffer): Promise<LogState> {
  const text = String(await promisify(gunzip)(bytes, { chunkSize: PART_BYTES }));
  const { format, ...stored } = JSON.parse(text) as Stored;
  if (format !== SNAPSHOT_FORMAT) return EMPTY_LOG;
  return { ...stored, fleet: fromSnapshot(stored.fleet) };
}
