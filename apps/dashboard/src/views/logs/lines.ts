import type { LogLine } from '@drover/api';

export const LINES_FETCHED = 5000;

const COLOUR_CODES = /\p{Cc}\[[\d;]*m/gu;
const CONTROLS = /(?!\t)[\p{Cc}\p{Bidi_Control}]/gu;

/** One row for each line, with nothing that could drive a terminal once it is downloaded. */
export const plainLines = (lines: readonly LogLine[]): LogLine[] =>
  lines.flatMap(({ src, text, ts }) =>
    text.split(/\r?\n/).map((line) => ({ ts, src: plain(src), text: plain(line) })),
  );

const plain = (text: string) => text.replace(COLOUR_CODES, '').replace(CONTROLS, '\uFFFD');

export function matching(lines: readonly LogLine[], source: string, search: string): LogLine[] {
  const wanted = search.toLowerCase();
  return lines.filter(
    ({ src, text }) => (!source || src === source) && text.toLowerCase().includes(wanted),
  );
}

export const asFile = (lines: readonly LogLine[]): string =>
  lines.map(({ ts, src, text }) => `${new Date(ts).toISOString()} [${src}] ${text}\n`).join('');

export function toneOf(text: string): 'bad' | 'warn' | undefined {
  if (/\b(ERROR|FATAL|error:|panicked)/.test(text)) return 'bad';
  return /\bWARN|^warn:/.test(text) ? 'warn' : undefined;
}
