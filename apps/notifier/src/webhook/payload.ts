import { line } from '../text';

/** Discord refuses more than 2,000 characters. */
const LONGEST_BODY = 1900;
const SHORTEST_LINE = 180;
const ZERO_WIDTH_SPACE = '\u200b';
const DISCORD_SUPPRESS_EMBEDS = 4;

/**
 * One message that both services accept: Slack reads `text`, Discord reads `content`, and each
 * ignores the other's fields. Lines that do not fit are counted.
 */
export function payloadOf(lines: string[]) {
  const block = `\`\`\`\n${fitted(lines).join('\n')}\n\`\`\``;
  return {
    text: block.replaceAll('&', '&amp;').replaceAll('<', '&lt;').replaceAll('>', '&gt;'),
    unfurl_links: false,
    unfurl_media: false,
    content: block,
    allowed_mentions: { parse: [] },
    flags: DISCORD_SUPPRESS_EMBEDS,
  };
}

function fitted(lines: string[]): string[] {
  const share = Math.max(SHORTEST_LINE, Math.floor(LONGEST_BODY / lines.length) - 1);
  const shown = lines.slice(0, Math.floor(LONGEST_BODY / (share + 1)));
  const more = lines.length - shown.length;
  return [
    ...shown.map((text) => cut(defused(line(text, share)), share)),
    ...(more > 0 ? [`… and ${more} more. See drover alerts.`] : []),
  ];
}

/** A code block shows markup as text, but a backtick can end it, and Slack links addresses in it. */
const defused = (text: string): string =>
  text
    .replaceAll('`', "'")
    .replace(/@|:(?=\/\/)|(?<=\p{L})\.(?=\p{L}{2})/gu, (mark) => mark + ZERO_WIDTH_SPACE);

const cut = (text: string, length: number): string =>
  text.length <= length ? text : `${text.slice(0, length - 1).replace(/\p{Cs}$/u, '')}…`;
