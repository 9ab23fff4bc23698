import { sum } from '@drover/fleet';
import { AIMessage, ToolMessage, type BaseMessage } from '@langchain/core/messages';
import { clip, tokensIn } from '../prompt/tokens';

const MESSAGE_TOKENS = 30;
const CALL_TOKENS = 30;
const DROPPED = '[dropped to save room]';
const SHORTEST_RESULT = 20;

function sizeOf(message: BaseMessage): number {
  const calls = AIMessage.isInstance(message) ? (message.tool_calls ?? []) : [];
  const called = calls.map(
    ({ name, args }) => CALL_TOKENS + tokensIn([name, JSON.stringify(args)]),
  );
  return MESSAGE_TOKENS + tokensIn(message.text) + sum(called);
}

const shortened = (message: BaseMessage, shorten: (text: string) => string): BaseMessage =>
  ToolMessage.isInstance(message)
    ? new ToolMessage({ tool_call_id: message.tool_call_id, content: shorten(message.text) })
    : message;

/**
 * A conversation within so many tokens, as far as that can be done. The opening always stays.
 * Older results go first, then the ends of the latest ones, then older turns.
 */
export function fit(messages: readonly BaseMessage[], room: number): BaseMessage[] {
  const size = (some: readonly BaseMessage[]) => sum(some.map(sizeOf));
  const isTurn = (message: BaseMessage) => AIMessage.isInstance(message);
  if (size(messages) <= room || !messages.some(isTurn)) return [...messages];

  const [first, last] = [messages.findIndex(isTurn), messages.findLastIndex(isTurn)];
  const [opening, latest] = [messages.slice(0, first), messages.slice(last)];
  const older = messages
    .slice(first, last)
    .map((message) => shortened(message, (text) => (text.length > 200 ? DROPPED : text)));
  const bare = latest.map((message) => shortened(message, () => ''));
  const results = Math.max(1, latest.length - 1);
  const perResult = (kept: BaseMessage[]) =>
    (room - size([...opening, ...kept, ...bare])) / results;
  const kept = perResult(older) >= SHORTEST_RESULT ? older : [];
  const clipped = latest.map((message) =>
    shortened(message, (text) => clip(text, perResult(kept))),
  );
  return [...opening, ...kept, ...clipped];
}
