import { sum } from '@drover/fleet';
import { AIMessage, ToolMessage, type BaseMessage } from '@langchain/core/messages';
import { createMiddleware } from 'langchain';
import { clip, roomBeside, tokensIn } from '../../prompt/tokens';
import { asSent } from '../chat-model';
import { ModelFailure, type Task } from '../model';
import { specOf } from '../tool';

const DROPPED = '[dropped to save room]';
const SHORTEST_RESULT = 20;

/** One more for the comma between two messages. */
const size = (messages: readonly BaseMessage[]): number =>
  sum(messages.map((message) => tokensIn(asSent(message)) + 1));

/** Holds every request within the task's budget. */
export function contextLimit({ system, tools, budget }: Task) {
  const room = roomBeside(budget, system, tools);
  return createMiddleware({
    name: 'ContextLimit',
    wrapModelCall(request, handler) {
      const messages = fit(request.messages, room);
      const needed = budget - room + size(messages);
      if (needed <= budget) return handler({ ...request, messages, tools: tools.map(specOf) });
      throw new ModelFailure(
        `A request needs ${needed} tokens, and context_tokens is ${budget}. Raise it.`,
      );
    },
  });
}

const shortened = (message: BaseMessage, shorten: (text: string) => string): BaseMessage =>
  ToolMessage.isInstance(message)
    ? new ToolMessage({ tool_call_id: message.tool_call_id, content: shorten(message.text) })
    : message;

/**
 * A conversation within so many tokens, as far as that can be done. The opening always stays.
 * Older results go first, then the ends of the latest ones, then older turns.
 */
function fit(messages: readonly BaseMessage[], room: number): BaseMessage[] {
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
