import { packageVersion } from '@drover/config';
import { createHash } from 'node:crypto';
import { createWriteStream, openSync } from 'node:fs';
import { open, rename, rm } from 'node:fs/promises';
import { dirname } from 'node:path';
import { pipeline } from 'node:stream/promises';
import { createGzip } from 'node:zlib';
import { z } from 'zod';
import { STREAMS } from '../jetstream/setup';

/** What a backup holds. FLEET is last, as its description marks an unfinished restore. */
export const BACKED_UP = ['CHECKPOINTS', 'RUNS', 'THREAD', 'FLEET'] as const;
export type BackedUpStream = (typeof BACKED_UP)[number];

/**
 * A backup is gzipped JSON lines: a header, a line for each message, and a trailer with the
 * SHA-256 of all lines before it. Every later release must go on reading this version.
 */
const FORMAT = 'drover-backup';
export const VERSION = 1;

export const Signature = z.object({ format: z.literal(FORMAT), version: z.number() });

export const Header = Signature.extend({
  created_at: z.iso.datetime(),
  /** The release that wrote it. */
  drover: z.string(),
});
export type Header = z.infer<typeof Header>;

export const Message = z
  .object({
    stream: z.enum(BACKED_UP),
    seq: z.number().int().positive(),
    subject: z.string().max(1000).regex(/^\S+$/),
    value: z.unknown(),
  })
  .refine(({ stream, subject }) =>
    STREAMS[stream].subjects.some((pattern) => subject.startsWith(pattern.replace('>', ''))),
  );
export type Message = z.infer<typeof Message>;

export const Counts = z.record(z.enum(BACKED_UP), z.number());
export type Counts = z.infer<typeof Counts>;

export const Trailer = z.object({ counts: Counts, sha256: z.string() });

export const noCounts = (): Counts => ({ CHECKPOINTS: 0, RUNS: 0, THREAD: 0, FLEET: 0 });

/** With no total, only the count is known. */
export type OnProgress = (stage: string, done: number, total?: number) => void;

/** The file at `path` is replaced only once the new one is whole and on disk. */
export async function writeBackup(
  path: string,
  batches: AsyncIterable<Message[]> | Iterable<Message[]>,
): Promise<Counts> {
  const counts = noCounts();
  const hash = createHash('sha256');
  const hashed = (values: unknown[]) => {
    const text = values.map((value) => `${JSON.stringify(value)}\n`).join('');
    hash.update(text);
    return text;
  };

  async function* text() {
    const [created_at, drover] = [new Date().toISOString(), packageVersion()];
    yield hashed([{ format: FORMAT, version: VERSION, created_at, drover } satisfies Header]);
    for await (const messages of batches) {
      for (const { stream } of messages) counts[stream]++;
      yield hashed(messages);
    }
    yield `${JSON.stringify({ counts, sha256: hash.digest('hex') })}\n`;
  }

  const partial = `${path}.${process.pid}.partial`;
  try {
    // The stream would open it later, perhaps after a failure has been cleaned up.
    const fd = openSync(partial, 'w', 0o600);
    await pipeline(text, createGzip(), createWriteStream(partial, { fd, flush: true }));
    await rename(partial, path);
    const folder = await open(dirname(path));
    await folder.sync().finally(() => folder.close());
    return counts;
  } finally {
    await rm(partial, { force: true });
  }
}
