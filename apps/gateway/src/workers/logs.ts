import type { LogLine } from '@drover/bus';
import { readEnvFile, secretRedactor, withoutUrlSecrets, type Config } from '@drover/config';
import type { Instant } from '@drover/fleet';
import { existsSync } from 'node:fs';
import { LIMITS } from '../limits';

/**
 * Hides credentials in what a worker says, which reaches viewers and the model. worker.sh has
 * hidden its variables already; the file is for a worker that is another program.
 */
export function logRedactor(config: Config): (text: string, uuid: string) => string {
  const { DROVER_WORKER_ENV_FILE: path } = config;
  const variables = path !== undefined && existsSync(path) ? readEnvFile(path) : {};
  const redact = secretRedactor(config, Object.values(variables));
  return (text, uuid) => withoutUrlSecrets(withoutToken(redact(text), uuid));
}

/** Few texts hold one, and each worker's pattern has to be compiled. */
const withoutToken = (text: string, uuid: string): string =>
  text.includes(uuid) ? text.replace(new RegExp(`${uuid}\\.[\\w-]{43}`, 'g'), '[secret]') : text;

/** LOGS keeps so many messages for each instance, so their size bounds its share of the stream. */
export const CHUNK_BYTES = 16_000;
/** Fits in a chunk even if JSON needs six bytes for each character. */
const PIECE_LENGTH = 2400;
const PIECES = new RegExp(`.{1,${PIECE_LENGTH}}`, 'gsu');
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
  line.text.length <= PIECE_LENGTH || sizeOf(line) < CHUNK_BYTES
    ? [line]
    : Array.from(line.text.matchAll(PIECES), ([text]) => ({ ...line, text }));
