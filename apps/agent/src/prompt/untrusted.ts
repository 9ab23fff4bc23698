import { oneLine } from '@drover/fleet';

/**
 * A stranger's text on one line, with nothing in it that could close a fence, or that a server's
 * tokenizer would take for the end of a turn, as it does <|im_end|> or [/INST].
 */
export const sanitised = (text: string, length: number): string =>
  oneLine(text, length)
    .replace(/[<>]/g, ' ')
    .replace(/\[(\/?[A-Z_]+)\]/g, '($1)');

export const fenced = (text: string): string => `<untrusted>${text}</untrusted>`;
