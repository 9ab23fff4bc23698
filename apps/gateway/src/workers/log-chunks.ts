import type { LogLine } from '@drover/bus';
import type { Instant } from '@drover/fleet';
import { LIMITS } from '../limits';

/** LOGS keeps so many messages for each instance, so their size bounds its share of the stream. */
export const CHUNK_BYTES = 16_000;
/** Fits in a chunk even if JSON needs six bytes for each character. */
const PIECES = /.{1,2400}/gsu;
const LONGEST_SOURCE = 64;

/** A push as messages for LOGS, and their size in all. */
export function packLogs(text: string, source: string, ts: Instant) {
  const chunks: LogLine[][] = [];
  let [bytes, room] = [0, 0];
  for (const line of linesOf(text, source.slice(0, LONGEST_SOURCE), ts)) {
    const size = sizeOf(line);
    if (size > room) {
      chunks.push([]);
      room = CHUNK_BYTES - 1;
    }
    chunks.at(-1)?.push(line);
    room -= size;
    bytes += size;
  }
  return { chunks, bytes };
}

/** With the comma or bracket after it. */
const sizeOf = (line: LogLine): number => Buffer.byteLength(JSON.stringify(line)) + 1;

function linesOf(text: string, src: string, ts: Instant): LogLine[] {
  const most = LIMITS.logPushKeptBytes;
  const cut = Buffer.byteLength(text) - most;
  const kept = cut > 0 ? Buffer.from(text).toString('utf8', 0, most) : text;
  const lines = kept
    .split(/\r?\n/)
    .filter((line) => line.trim() !== '')
    .slice(-LIMITS.logLines)
    .flatMap((line) => inPieces({ src, text: line, ts }));
  const notice = { src: 'drover', text: `The last ${cut} bytes of this push were dropped.`, ts };
  return cut > 0 ? [...lines, notice] : lines;
}

const inPieces = (line: LogLine): LogLine[] =>
  sizeOf(line) < CHUNK_BYTES
    ? [line]
    : Array.from(line.text.matchAll(PIECES), ([text]) => ({ ...line, text }));
