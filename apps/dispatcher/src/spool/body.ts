import type { Source, Span } from '@drover/cuzk';
import { Mutex } from 'async-mutex';
import type { FileHandle } from 'node:fs/promises';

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
