/** Text on one line, with no control characters, cut to at most `length` characters. */
export const oneLine = (text: string, length = Infinity): string =>
  cut(text.replace(/[\p{Cc}\p{Cf}\s]+/gu, ' ').trim(), length);

/** The same, but with its lines and their indents. It is for people, and never for a prompt. */
export function inLines(text: string, length: number): string {
  const lines = text
    .split(/\r\n|[\n\r\u2028\u2029]/)
    .map((line) => line.replace(/[\p{Cc}\p{Cf}]/gu, ' ').trimEnd());
  return cut(
    lines
      .join('\n')
      .replace(/\n{3,}/g, '\n\n')
      .trim(),
    length,
  );
}

function cut(text: string, length: number): string {
  if (text.length <= length) return text;
  // Half of a surrogate pair is not valid JSON to every server.
  return `${text.slice(0, length - 1).replace(/\p{Cs}$/u, '')}…`;
}

/** A time as a table or a prompt needs it: "2025-01-31 14:05". */
export const minuteOf = (instant: number): string =>
  new Date(instant).toISOString().slice(0, 16).replace('T', ' ');
