import { CODE, GrpcError, type Source, type Span } from '@drover/cuzk';
import { Mutex } from 'async-mutex';
import { randomUUID } from 'node:crypto';
import { mkdir, open, readdir, rm, statfs, type FileHandle } from 'node:fs/promises';
import { join } from 'node:path';

const CHUNK_BYTES = 256 * 1024;
/** Left to itself the system writes gigabytes at once, and the log's appends wait behind them. */
const SYNC_EVERY_BYTES = 4 * 2 ** 20;
/** Node has four threads for files and gzip, and a sync holds one for long. */
const syncing = new Mutex();

/** One call's message, in a file that has no name. It is gone once its last user lets go. */
export class Body implements Source {
  private users = 1;
  private unsynced = 0;

  constructor(
    private readonly file: FileHandle,
    readonly size: number,
    private readonly onGone: () => void,
  ) {}

  async append(bytes: Buffer): Promise<void> {
    await this.file.appendFile(bytes);
    this.unsynced += bytes.length;
    if (this.unsynced < SYNC_EVERY_BYTES) return;
    this.unsynced = 0;
    await syncing.runExclusive(() => this.file.datasync());
  }

  async read(position: number, length: number): Promise<Buffer> {
    const { buffer, bytesRead } = await this.file.read(Buffer.allocUnsafe(length), { position });
    return buffer.subarray(0, bytesRead);
  }

  /** `head`, and then these parts of the message. */
  async *after(head: Buffer, spans: Span[] = [{ start: 0, end: this.size }]) {
    yield head;
    for (const { start, end } of spans) {
      for (let at = start; at < end; at += CHUNK_BYTES) {
        yield await this.read(at, Math.min(CHUNK_BYTES, end - at));
      }
    }
  }

  retain(): void {
    this.users++;
  }

  release(): void {
    if (--this.users > 0) return;
    this.onGone();
    this.file.close().catch(() => undefined);
  }
}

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
      return new Body(await this.unlinkedFile(), size, () => count(-1));
    } catch (error) {
      count(-1);
      this.unwritten -= size;
      return diskFailed(error);
    }
  }

  /** The system frees it when the process ends, however that happens. */
  private async unlinkedFile() {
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
