/** Text on one line, with no control characters, cut to at most `length` characters. */
export function oneLine(text: string, length = Infinity): string {
  const flat = text.replace(/[\p{Cc}\p{Cf}\s]+/gu, ' ').trim();
  if (flat.length <= length) return flat;
  // Half of a surrogate pair is not valid JSON to every server.
  return `${flat.slice(0, length - 1).replace(/\p{Cs}$/u, '')}…`;
}

/** A time as a table or a prompt needs it: "2025-01-31 14:05". */
export const minuteOf = (instant: number): string =>
  new Date(instant).toISOString().slice(0, 16).replace('T', ' ');
