import { BACKED_UP, STREAMS } from '@drover/bus';
import { z } from 'zod';

/**
 * A backup is gzipped JSON lines: a header, a line for each message, and a trailer with the
 * SHA-256 of all lines before it. Every later release must go on reading this version.
 */
export const FORMAT = 'drover-backup';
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

export const totalOf = (counts: Counts): number =>
  Object.values(counts).reduce((total, count) => total + count);

export const inWords = ({ FLEET, THREAD, RUNS }: Counts): string =>
  `events: ${FLEET}, thread entries: ${THREAD}, runs of the agent: ${RUNS}`;
