import { minuteOf, oneLine } from '@drover/fleet';
import type { Line } from '../loop/inbox';
import { firstThatFit, lastThatFit, tokensIn } from './tokens';

const TRANSITION = /^\[State change\] uuid=[\w-]+: ((?:\w+ )?→ (\w+))/;
const LONGEST_LINE = 400;

/** An entry as the model may see it: up to the label, which a host can choose. */
function wordsOf({ value: { role, text } }: Line): string {
  if (role === 'agent') return `[You] ${oneLine(text, LONGEST_LINE)}`;
  return oneLine(text.replace(/ label=[^]*/, ''), LONGEST_LINE);
}

const kindOf = ({ value: { role, text, event } }: Line): string =>
  TRANSITION.exec(text)?.[1] ??
  (role === 'agent' ? 'your own report' : (event?.type.replace('drover.', '') ?? 'other'));

const timeOf = ({ value }: Line): string => minuteOf(Date.parse(value.time));

/** "120 entries from … to …: 80 × launching → registered; 40 × …", the commonest first. */
function summary(entries: readonly Line[], tokens: number): string[] {
  const [first, last] = [entries[0], entries.at(-1)];
  if (!first || !last) return [];
  const counts = new Map<string, number>();
  for (const kind of entries.map(kindOf)) counts.set(kind, (counts.get(kind) ?? 0) + 1);
  const kinds = [...counts].sort((a, b) => b[1] - a[1]).map(([kind, n]) => `${n} × ${kind}`);
  const head = `[Summary] ${entries.length} entries from ${timeOf(first)} to ${timeOf(last)}:`;
  return [`${head} ${firstThatFit(kinds, tokens - tokensIn(head)).join('; ')}`];
}

/** At most `most` entries in full, and a summary of the rest. Plain progress is the first to go. */
export function threadView(entries: readonly Line[], most: number, tokens: number): string[] {
  const lineOf = (entry: Line) => `${timeOf(entry)} ${wordsOf(entry)}`;
  if (entries.length <= most) {
    const all = entries.map(lineOf);
    if (lastThatFit(all, tokens).length === all.length) return all;
  }
  const isRoutine = ({ value }: Line) =>
    (TRANSITION.exec(value.text)?.[2] ?? 'killed') !== 'killed';
  const latest = new Set(entries.slice(-Math.ceil(most / 4)));
  const chosen = entries.filter((entry) => latest.has(entry) || !isRoutine(entry)).slice(-most);
  const lines = lastThatFit(chosen.map(lineOf), tokens * 0.6);
  const shown = new Set(chosen.slice(chosen.length - lines.length));
  const rest = entries.filter((entry) => !shown.has(entry));
  return [...summary(rest, tokens * 0.4), ...lines];
}
