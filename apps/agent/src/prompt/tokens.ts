import { specOf, type Tool } from '../model/tool';

/** Tokenizers split digits singly, and words and punctuation into short runs. */
const PIECES = /[A-Za-z]{1,5}|[!-/:-@[-`{-~]{1,2}|\S/g;
const BYTES_PER_TOKEN = 3;
/** What a request adds round its messages: the model's name, roles, a chat template. */
const FRAMING_TOKENS = 100;

/**
 * A high estimate of the tokens in a value as it is sent. The server's own tokenizer is unknown,
 * and fetching one would mean contacting someone else.
 */
export function tokensIn(value: unknown): number {
  const json = JSON.stringify(value);
  const bytes = Buffer.byteLength(json);
  const pieces = (json.match(PIECES)?.length ?? 0) + (bytes - json.length);
  return Math.max(pieces, Math.ceil(bytes / BYTES_PER_TOKEN));
}

/** What the budget leaves for the messages of a conversation. */
export const roomBeside = (budget: number, system: string, tools: readonly Tool[]): number =>
  budget - FRAMING_TOKENS - tokensIn(system) - tokensIn(tools.map(specOf));

/** The start of a text, within so many tokens. */
export function clip(text: string, tokens: number): string {
  let clipped = text;
  for (let length = text.length; length > 0 && tokensIn(clipped) > tokens;) {
    length = Math.floor(length * Math.min(0.95, Math.max(0, tokens) / tokensIn(clipped)));
    clipped = `${text.slice(0, length).replace(/\p{Cs}$/u, '')} [cut]`;
  }
  return clipped;
}

/** As many of the first lines as fit. */
export function firstThatFit(lines: readonly string[], tokens: number): string[] {
  let left = tokens;
  const end = lines.findIndex((line) => (left -= tokensIn(line)) < 0);
  return end === -1 ? [...lines] : lines.slice(0, end);
}

export const lastThatFit = (lines: readonly string[], tokens: number): string[] =>
  firstThatFit(lines.toReversed(), tokens).reverse();

/** At most `most` lines within so many tokens, and a count of the rest. */
export function someOf(lines: readonly string[], most: number, tokens: number): string[] {
  const shown = firstThatFit(lines.slice(0, most), tokens);
  const rest = lines.length - shown.length;
  return rest > 0 ? [...shown, `(and ${rest} more)`] : shown;
}
