import { oneLine } from '@drover/fleet';

/** A stranger's text on one line, with nothing in it that could close a fence. */
export const sanitised = (text: string, length: number): string =>
  oneLine(text, length).replace(/[<>]/g, ' ');

export const fenced = (text: string): string => `<untrusted>${text}</untrusted>`;
