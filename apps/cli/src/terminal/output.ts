import picocolors from 'picocolors';
import { escapeText, escapeJson } from './escape';

export const colors = picocolors.createColors(process.stdout.isTTY && picocolors.isColorSupported);

type Color = (text: string) => string;

/** Text that is safe to print as it is, colours and all. */
export class Styled {
  private constructor(readonly text: string) {}

  static of(line: Line, color: Color = String): Styled {
    return new Styled(color(line instanceof Styled ? line.text : escapeText(line)));
  }

  static join(parts: Line[], separator = ' '): Styled {
    return new Styled(parts.map((part) => Styled.of(part).text).join(separator));
  }
}

/** A plain string may hold untrusted text, so it is escaped when it is printed. */
export type Line = string | Styled;

const writeLines = (stream: NodeJS.WriteStream, lines: Line[]): void => {
  if (lines.length > 0) stream.write(`${Styled.join(lines, '\n').text}\n`);
};

export const print = (lines: Line[]): void => writeLines(process.stdout, lines);

/** For what is said beside the result, so that it stays out of a pipe. */
export const printStderr = (...lines: Line[]): void => writeLines(process.stderr, lines);

export const printJson = (value: unknown): void =>
  void process.stdout.write(`${escapeJson(value, 2)}\n`);

export const printJsonLine = (value: unknown): void =>
  void process.stdout.write(`${escapeJson(value)}\n`);

/** A reader that has seen enough, such as `head`, ends the command without complaint. */
export function exitOnBrokenPipe(): void {
  process.stdout.on('error', (error: NodeJS.ErrnoException) => {
    if (error.code !== 'EPIPE') throw error;
    process.exit();
  });
  // With nowhere left to complain to, the exit code still tells.
  process.stderr.on('error', () => undefined);
}
