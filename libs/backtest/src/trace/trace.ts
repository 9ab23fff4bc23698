import type { Instant } from '@drover/fleet';

/** Demand in even buckets of whole minutes. */
export interface Trace {
  start: Instant;
  bucket_min: number;
  counts: number[];
  /** Buckets that the source lacks. They count as no demand. */
  gaps: { from: Instant; minutes: number }[];
}

/** One cell of a file, with the line to name if it is wrong. */
export interface Cell {
  line: number;
  text: string;
}

export const MOST_DAYS = 366;

export function badCell({ line, text }: Cell, problem: string): Error {
  const shown = text.length > 40 ? `${text.slice(0, 40)}…` : text;
  return new Error(`line ${line}: ${JSON.stringify(shown)} ${problem}`);
}
