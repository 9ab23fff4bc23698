import { fromSnapshot, SNAPSHOT_FORMAT, toSnapshot, type Snapshot } from '@drover/fleet';
import { randomUUID } from 'node:crypto';
import { promisify } from 'node:util';
import { constants, gunzip, gzip } from 'node:zlib';
import { messageOf } from '../errors';
import type { Access } from '../jetstream/access';
import { Journal } from '../jetstream/journal';
import { NOTHING_FOLDED, type Folded } from './folded';

const LATEST = 'snapshot.latest';
const partsOf = (id: string) => `snapshot.parts.${id}`;
/** In base64, this stays under the megabyte that NATS allows a message by default. */
const PART_BYTES = 512 * 1024;
const PARTS_AT_ONCE = 8;

type Stored = Omit<Folded, 'fleet'> & { format: number; fleet: Snapshot };

/** Services in one process share what the first has unpacked, which is immutable. */
let unpacked: { id: string; folded: Folded } | undefined;

/**
 * Keeps start-up short. It is only a cache: without it, the whole log is folded. A snapshot is
 * gzipped JSON in parts, and counts once its id is on `snapshot.latest`. The client's object store
 * would do, but takes longer to hash it in JavaScript than we take to unpack it.
 */
export class Snapshots {
  readonly journal: Journal<string>;

  constructor(private readonly access: Access) {
    this.journal = new Journal(access, 'SNAPSHOTS');
  }

  async load(): Promise<Folded> {
    try {
      const id = (await this.journal.last(LATEST))?.value;
      if (id === undefined) return NOTHING_FOLDED;
      if (unpacked?.id !== id) unpacked = { id, folded: await unpack(await this.bytesOf(id)) };
      return unpacked.folded;
    } catch (error) {
      this.access.warn(`The snapshot cannot be read, so the whole log is: ${messageOf(error)}`);
      return NOTHING_FOLDED;
    }
  }

  async save(folded: Folded): Promise<void> {
    const [id, bytes] = [randomUUID(), await pack(folded)];
    const before = await this.journal.head();
    for (let at = 0; at < bytes.length; at += PART_BYTES) {
      await this.journal.append(partsOf(id), bytes.toString('base64', at, at + PART_BYTES));
    }
    await this.journal.append(LATEST, id);
    if (before > 0) await this.access.manager.streams.purge('SNAPSHOTS', { seq: before + 1 });
  }

  private async bytesOf(id: string): Promise<Buffer> {
    const parts: Buffer[] = [];
    for await (const batch of this.journal.scan({ filter: partsOf(id), batch: PARTS_AT_ONCE })) {
      parts.push(...batch.map(({ value }) => Buffer.from(value, 'base64')));
    }
    return Buffer.concat(parts);
  }
}

function pack(folded: Folded): Promise<Buffer> {
  const stored: Stored = { ...folded, format: SNAPSHOT_FORMAT, fleet: toSnapshot(folded.fleet) };
  return promisify(gzip)(JSON.stringify(stored), { level: constants.Z_BEST_SPEED });
}

/** gzip's checksum finds a part that is missing or damaged. */
async function unpack(bytes: Buffer): Promise<Folded> {
  const text = String(await promisify(gunzip)(bytes, { chunkSize: PART_BYTES }));
  const { format, ...stored } = JSON.parse(text) as Stored;
  if (format !== SNAPSHOT_FORMAT) return NOTHING_FOLDED;
  return { ...stored, fleet: fromSnapshot(stored.fleet) };
}
