import { oneLine } from '@drover/fleet';

/** Anyone's words as one line that any JSON reader accepts, and no longer than `length`. */
export const line = (text: string, length: number): string =>
  oneLine(text, length).replace(/\p{Cs}/gu, '\uFFFD');
