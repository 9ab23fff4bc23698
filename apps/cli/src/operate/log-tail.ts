import type { LogLine } from '@drover/api';

/** Gives so many of a log's last lines, oldest first. */
export type Tail = (count: number) => Promise<LogLine[]>;

/** The most that the API gives. */
export const MOST_LINES = 10_000;
const USUALLY_ENOUGH = 200;

/** The lines after `last`. Lines have no numbers, so it is looked for, at first only near the end. */
export async function linesAfter(
  last: LogLine | undefined,
  tail: Tail,
): Promise<{ lines: LogLine[]; skipped: boolean }> {
  const isLast = ({ ts, src, text }: LogLine) =>
    ts === last?.ts && src === last.src && text === last.text;
  let lines = await tail(USUALLY_ENOUGH);
  if (lines.length === USUALLY_ENOUGH && !lines.some(isLast)) lines = await tail(MOST_LINES);
  const known = lines.findLastIndex(isLast) + 1;
  return { lines: lines.slice(known), skipped: known === 0 && lines.length === MOST_LINES };
}
