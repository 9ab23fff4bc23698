/** Milliseconds since the epoch. The rules are always told the time and never ask for it. */
export type Instant = number;

export const SECOND = 1000;
export const MINUTE = 60 * SECOND;
export const HOUR = 60 * MINUTE;
export const DAY = 24 * HOUR;

export const rfc3339 = (instant: Instant): string => new Date(instant).toISOString();

export const startOfDay = (instant: Instant): Instant => Math.floor(instant / DAY) * DAY;

/** The pause after so many failures in a row: `first` after one, doubling up to `longest`. */
export const backOff = (failures: number, first: number, longest: number): number =>
  failures === 0 ? 0 : Math.min(first * 2 ** (failures - 1), longest);

/** A span as people say it: "45 s", "12 min", "2.5 h". */
export function formatSpan(span: number): string {
  if (span < 2 * MINUTE) return `${Math.round(span / SECOND)} s`;
  if (span < 2 * HOUR) return `${Math.round(span / MINUTE)} min`;
  return `${Number((span / HOUR).toFixed(1))} h`;
}
