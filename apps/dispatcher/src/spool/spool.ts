import { CODE, GrpcError } from '@drover/cuzk';
import { randomUUID } from 'node:crypto';
import { mkdir, open, readdir, rm, statfs } from 'node:fs/promises';
import { join } from 'node:path';
import { Body } from './body';

/** Under `drover up`, the log is on the same disk. */
const KEPT_FREE = 500e6;
/** Each holds a file open. Curio reserves a core for each, so no node comes near it. */
const MOST_BODIES = 2000;

const gigabytes = (bytes: number) => `${Number((bytes / 1e9).toPrecision(3))} GB`;

/** There is no room for a call. Those that are held are not touched. */
export class SpoolFull extends GrpcError {
  constructor(cause: string) {
    super(CODE.resource_exhausted, `Drover has no room for this call: ${cause}.`);
  }
}

/** Keeps the calls' bodies on disk, up to a limit. */
export class Spool {
  bytes = 0;
  private bodies = 0;
  /** Promised to calls that are still arriving, so the disk does not show it yet. */
  private unwritten = 0;

  private constructor(
    private readonly folder: string,
    readonly limit: number,
  ) {}

  static async open(folder: string, limit: number): Promise<Spool> {
    await mkdir(folder, { recursive: true, mode: 0o700 });
    // Empty files, if a crash came between making one and taking its name away.
    for (const name of await readdir(folder)) await rm(join(folder, name), { force: true });
    return new Spool(folder, limit);
  }

  /** Writes a message whose size is known. Throws `SpoolFull`, or what the chunks throw. */
  async store(size: number, chunks: AsyncIterable<Buffer>): Promise<Body> {
    const body = await this.create(size);
    let left = size;
    try {
      for await (const chunk of chunks) {
        await body.append(chunk).catch(diskFailed);
        left -= chunk.length;
        this.unwritten -= chunk.length;
      }
      return body;
    } catch (error) {
      this.unwritten -= left;
      body.release();
      throw error;
    }
  }

  private async create(size: number): Promise<Body> {
    const { bavail, bsize } = await statfs(this.folder).catch(diskFailed);
    if (this.bodies >= MOST_BODIES) throw new SpoolFull(`it holds ${MOST_BODIES} already`);
    if (this.bytes + size > this.limit) {
      throw new SpoolFull(`the spool would pass DROVER_SPOOL_GB (${gigabytes(this.limit)})`);
    }
    if (bavail * bsize - this.unwritten - size < KEPT_FREE) {
      throw new SpoolFull(`the spool's disk would have under ${gigabytes(KEPT_FREE)} free`);
    }
    const count = (sign: number) => {
      this.bytes += sign * size;
      this.bodies += sign;
    };
    count(1);
    this.unwritten += size;
    try {
      return new Body(await this.namelessFile(), size, () => count(-1));
    } catch (error) {
      count(-1);
      this.unwritten -= size;
      return diskFailed(error);
    }
  }

  /** The system frees it when the process ends, however that happens. */
  private async namelessFile() {
    const path = join(this.folder, randomUUID());
    const file = await open(path, 'ax+', 0o600);
    await rm(path, { force: true });
    return file;
  }
}

function diskFailed(error: unknown): never {
  throw new SpoolFull(
    `the spool cannot be written (${(error as NodeJS.ErrnoException).code ?? 'error'})`,
  );
}
