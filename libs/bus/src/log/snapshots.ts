import { fromSnapshot, SNAPSHOT_FORMAT, toSnapshot, type Snapshot } from '@drover/fleet';
import { promisify } from 'node:util';
import { constants, gunzip, gzip } from 'node:zlib';
import { messageOf } from '../errors';
import type { Access } from '../jetstream/access';
import { NOTHING_FOLDED, type Folded } from './folded';

const BUCKET = 'SNAPSHOTS';
const NAME = 'fleet';

type Stored = Omit<Folded, 'fleet'> & { format: number; fleet: Snapshot };

/** Services in one process share what the first has unpacked, which is immutable. */
let unpacked: { nuid: string; folded: Folded } | undefined;

/** Keeps start-up short. It is only a cache: without it, the whole log is folded. */
export class Snapshots {
  constructor(private readonly access: Access) {}

  async create(replicas: number): Promise<void> {
    await this.access.manager.jetstream().views.os(BUCKET, { replicas });
  }

  async load(): Promise<Folded> {
    try {
      // Opening a bucket creates it, and that is for the controller alone.
      const [exists] = await this.access.manager.streams.names(`$O.${BUCKET}.>`).next();
      if (!exists) return NOTHING_FOLDED;
      const bucket = await this.bucket();
      const info = await bucket.info(NAME);
      if (!info) return NOTHING_FOLDED;
      if (unpacked?.nuid !== info.nuid) {
        unpacked = { nuid: info.nuid, folded: await unpack(await bucket.getBlob(NAME)) };
      }
      return unpacked.folded;
    } catch (error) {
      this.access.warn(`The snapshot cannot be read, so the whole log is: ${messageOf(error)}`);
      return NOTHING_FOLDED;
    }
  }

  async save(folded: Folded): Promise<void> {
    const stored: Stored = { ...folded, format: SNAPSHOT_FORMAT, fleet: toSnapshot(folded.fleet) };
    const bytes = await promisify(gzip)(JSON.stringify(stored), { level: constants.Z_BEST_SPEED });
    await (await this.bucket()).putBlob({ name: NAME }, bytes);
  }

  private bucket() {
    return this.access.manager.jetstream().views.os(BUCKET);
  }
}

async function unpack(bytes: Uint8Array | null): Promise<Folded> {
  if (!bytes) return NOTHING_FOLDED;
  const { format, ...stored } = JSON.parse(String(await promisify(gunzip)(bytes))) as Stored;
  if (format !== SNAPSHOT_FORMAT) return NOTHING_FOLDED;
  return { ...stored, fleet: fromSnapshot(stored.fleet) };
}
