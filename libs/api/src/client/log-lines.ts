// How a log is shown, searched and saved, alike in the gateway and the dashboard.
import type { LogLine } from '../shapes/vast-manager';

const COLOUR_CODES = /\p{Cc}\[[\d;]*m/gu;
const CONTROLS = /(?!\t)[\p{Cc}\p{Bidi_Control}]/gu;

const plain = (text: string) => text.replace(COLOUR_CODES, '').replace(CONTROLS, '\uFFFD');

/** One row for each line, with nothing that could drive a terminal once it is downloaded. */
export const plainLines = (lines: readonly LogLine[]): LogLine[] =>
  lines.flatMap(({ src, text, ts }) =>
    text.split(/\r?\n/).map((line) => ({ ts, src: plain(src), text: plain(line) })),
  );

export interface LogFilter {
  source?: string;
  search?: string;
}

export function lineFilter({ source, search = '' }: LogFilter): (line: LogLine) => boolean {
  const wanted = search.toLowerCase();
  return ({ src, text }) =>
    (!source || src === source) && (!wanted || plain(text).toLowerCase().includes(wanted));
}

export const logText = (lines: readonly LogLine[]): string =>
  plainLines(lines)
    .map(({ ts, src, text }) => `${new Date(ts).toISOString()} [${src}] ${text}\n`)
    .join('');
