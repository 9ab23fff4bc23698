import { readFile, stat } from 'node:fs/promises';
import { inBuckets } from './buckets';
import { findColumns } from './columns';
import { readCounts, type DecimalMark } from './counts';
import { readTimes, type DateOrder } from './times';
import type { Trace } from './trace';

const MOST_MB = 16;
/** A year of minutes fits. */
const MOST_LINES = 550_000;

function countLines(file: Buffer): number {
  let lines = 0;
  for (let at = file.indexOf(0x0a); at >= 0; at = file.indexOf(0x0a, at + 1)) lines++;
  return lines;
}

/** What settles a file that could be read in two ways. */
export interface TraceFormat {
  dateOrder?: DateOrder;
  decimal?: DecimalMark;
  column?: string;
}

export function parseTrace(file: Buffer, format: TraceFormat = {}): Trace {
  const lines = countLines(file);
  if (lines > MOST_LINES) {
    throw new Error(
      `it has ${lines} lines and the limit is ${MOST_LINES}; use longer buckets or a shorter span`,
    );
  }
  const { delimiter, times, counts } = findColumns(file, format.column);
  const instants = readTimes(times, format.dateOrder);
  const values = readCounts(counts, delimiter, format.decimal);
  return inBuckets(
    times.map(({ line }, row) => ({ line, at: instants[row] ?? 0, count: values[row] ?? 0 })),
  );
}

export async function readTrace(path: string, format: TraceFormat): Promise<Trace> {
  try {
    const megabytes = (await stat(path)).size / 1e6;
    if (megabytes > MOST_MB) {
      throw new Error(
        `it is ${Math.ceil(megabytes)} MB and the limit is ${MOST_MB}; use longer buckets`,
      );
    }
    return parseTrace(await readFile(path), format);
  } catch (cause) {
    const { code, message } = cause as NodeJS.ErrnoException;
    throw new Error(`Cannot read ${path}: ${code === 'ENOENT' ? 'no such file' : message}.`, {
      cause,
    });
  }
}
