/** Everything that could move the cursor, begin an escape sequence or reorder a line. */
const CONTROLS = /[\p{Cc}\p{Bidi_Control}\p{Zl}\p{Zp}]/gu;
const COLOUR = new RegExp(`${String.fromCharCode(0x1b)}\\[[\\d;]*m`, 'g');

const asEscape = (character: string): string =>
  `\\u${character.charCodeAt(0).toString(16).padStart(4, '0')}`;

/** One line of plain text. Colours are dropped, and any other control is escaped. */
export const escapeText = (text: string): string =>
  text
    .replace(COLOUR, '')
    .replace(/[\t\r\n]+/g, ' ')
    .replace(CONTROLS, asEscape);

/** The same, for a text whose line breaks matter. */
export const escapeLines = (text: string): string[] => text.split(/\r?\n/).map(escapeText);

/** JSON that parses to the same value, and is as harmless as what `escapeText` gives. */
export const escapeJson = (value: unknown, indent?: number): string =>
  JSON.stringify(value, null, indent).replace(CONTROLS, (found) =>
    found === '\n' ? found : asEscape(found),
  );
