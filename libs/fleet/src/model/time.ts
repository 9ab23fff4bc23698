/** Milliseconds since the epoch. The rules are always told the time and never ask for it. */
export type Instant = number;

export const SECOND = 1000;
export const MINUTE = 60 * SECOND;
export const HOUR = 60 * MINUTE;
export const DAY = 24 * HOUR;

export const rfc3339 = (instant: Instant): string => new Date(instant).toISOString();

let parsed = { time: '', instant: NaN };

/** When an event happened. Each part of a fold asks, and parsing is slow, so the last is kept. */
export function timeOf({ time }: { time: string }): Instant {
  if (time !== parsed.time) parsed = { time, instant: Date.parse(time) };
  return parsed.instant;
}

export const startOfDay = (instant: Instant): Instant => Math.floor(instant / DAY) * DAY;

/** Of the UTC month, or of one that is so many months later. */
export function startOfMonth(instant: Instant, later = 0): Instant {
  const date = new Date(instant);
  return Date.UTC(date.getUTCFullYear(), date.getUTCMonth() + later);
}

/** "2030-01-31" */
export const dateOf = (instant: Instant): string => rfc3339(instant).slice(0, 10);

/** The midnight that begins each UTC day from one time to another. */
export const daysFrom = (from: Instant, to: Instant): Instant[] =>
  Array.from(
    { length: Math.floor((to - startOfDay(from)) / DAY) + 1 },
    (_, index) => startOfDay(from) + index * DAY,
  );

/** The pause after so many failures in a row: `first` after one, doubling up to `longest`. */
export const backOff = (failures: number, first: number, longest: number): number =>
  failures === 0 ? 0 : Math.min(first * 2 ** (failures - 1), longest);

/** A span as people say it: "45 s", "12 min", "2.5 h". */
export function formatSpan(span: number): string {
  if (span < 2 * MINUTE) return `${Math.round(span / SECOND)} s`;
  if (span < 2 * HOUR) return `${Math.round(span / MINUTE)} min`;
  return `${Number((span / HOUR).toFixed(1))} h`;
}
