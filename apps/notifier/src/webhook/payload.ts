import { headingOf, kindOf, linkOn, remedyFor, type Severity } from '@drover/fleet';
import { line } from '../text';

/** An alert, its end, or an action that awaits approval. */
export interface Notice {
  state: Severity | 'resolved' | 'approval';
  key: string;
  message: string;
}

interface Origin {
  name: string;
  /** Of the operators' port. */
  url: string;
}

/** Discord refuses more than 2,000 characters. */
const LONGEST_BODY = 1900;
const LONGEST_REMEDIES = 800;
const SHORTEST_LINE = 180;
const TO_APPROVE = {
  next: 'Approve or reject it at the link, or with `drover actions approve ID`.',
  path: '/#/agent/actions',
};
const ZERO_WIDTH_SPACE = '\u200b';
const DISCORD_SUPPRESS_EMBEDS = 4;

/** The alerts' words are anyone's, so they stay in a code block. Lines that do not fit are counted. */
export function payloadOf(notices: Notice[], { name, url }: Origin) {
  const [from, remedies] = [fromLine(name), remediesFor(notices, url)];
  const room = LONGEST_BODY - [from, ...remedies].join('\n').length;
  const lines = notices.map(({ state, message }) => `Drover [${state}] ${message}`);
  return forChat([...fitted(lines, room), from], remedies);
}

/** For a receiver that has refused the whole message: short, and with nobody else's words. */
export function shortPayloadOf(notices: Notice[], { name }: Origin) {
  const first = notices
    .slice(0, 1)
    .map(
      ({ state, key }) =>
        `Drover [${state}] ${state === 'approval' ? 'See drover actions.' : headingOf(kindOf(key))}`,
    );
  const more = notices.length > 1 ? [`and ${notices.length - 1} more.`] : [];
  return forChat([
    ...first,
    ...more,
    'The full message was refused. See drover alerts.',
    fromLine(name),
  ]);
}

/** Slack reads `text`, Discord reads `content`, and each ignores the other's fields. */
function forChat(block: string[], after: string[] = []) {
  const content = ['```', ...block, '```', ...after].join('\n');
  return {
    text: content.replaceAll('&', '&amp;').replaceAll('<', '&lt;').replaceAll('>', '&gt;'),
    unfurl_links: false,
    unfurl_media: false,
    content,
    allowed_mentions: { parse: [] },
    flags: DISCORD_SUPPRESS_EMBEDS,
  };
}

const fromLine = (name: string): string => `From ${line(name, 150)}`;

/** The next step for the first alert, and a link for each kind while there is room. */
function remediesFor(notices: Notice[], url: string): string[] {
  const remedies = notices
    .filter(({ state }) => state !== 'resolved')
    .map(({ state, key }) => (state === 'approval' ? TO_APPROVE : remedyFor(key)));
  const lines = [
    ...remedies.slice(0, 1).map(({ next }) => `Next: ${next}`),
    ...new Set(remedies.map(({ path }) => linkOn(url, path))),
  ];
  let length = 0;
  return lines.filter((text) => (length += text.length + 1) <= LONGEST_REMEDIES);
}

function fitted(lines: string[], room: number): string[] {
  const share = Math.max(SHORTEST_LINE, Math.floor(room / lines.length) - 1);
  const shown = lines.slice(0, Math.floor(room / (share + 1)));
  const more = lines.length - shown.length;
  return [
    ...shown.map((text) => cut(escaped(line(text, share)), share)),
    ...(more > 0 ? [`… and ${more} more. See drover alerts.`] : []),
  ];
}

/** A code block shows markup as text, but a backtick can end it, and Slack links addresses in it. */
const escaped = (text: string): string =>
  text
    .replaceAll('`', "'")
    .replace(/@|:(?=\/\/)|(?<=\p{L})\.(?=\p{L}{2})/gu, (mark) => mark + ZERO_WIDTH_SPACE);

const cut = (text: string, length: number): string =>
  text.length <= length ? text : `${text.slice(0, length - 1).replace(/\p{Cs}$/u, '')}…`;
