import { AIMessage, ToolMessage, type BaseMessage } from '@langchain/core/messages';
import { createMiddleware } from 'langchain';
import { isCutOff } from '../chat-model';
import { ModelFailure } from '../model';
import { isNotRun } from './tool-calls';

const MOST_BAD_TURNS = 3;
const CALL_AS_TEXT = /<tool_call>|<function=|\[TOOL_CALLS\]|\{\s*"name"\s*:\s*"/;

/** Fails a conversation that LangChain would go on with, or would end as if all were well. */
export const soundAnswers = () =>
  createMiddleware({
    name: 'SoundAnswers',
    async wrapModelCall(request, handler) {
      const { messages } = request;
      const turns = badTurnsAtEnd(messages);
      const malformed = `Its tool calls were malformed. It was told: ${messages.at(-1)?.text ?? ''}`;
      if (turns >= MOST_BAD_TURNS) throw new ModelFailure(malformed);

      const answer = await handler(request);
      const problem = turns > 0 ? malformed : problemIn(answer, messages);
      if (problem && !answer.tool_calls?.length) throw new ModelFailure(problem);
      return answer;
    },
  });

/** Answers in a row of which no call could be run. */
function badTurnsAtEnd(messages: readonly BaseMessage[]): number {
  const lastRun = messages.findLastIndex((one) => ToolMessage.isInstance(one) && !isNotRun(one));
  return messages.slice(lastRun + 1).filter((one) => AIMessage.isInstance(one)).length;
}

function problemIn(closing: AIMessage, before: readonly BaseMessage[]): string | null {
  if (isCutOff(closing)) return "Its answer was cut off. Raise the server's context or max_tokens.";
  if (CALL_AS_TEXT.test(closing.text)) {
    return "It wrote a tool call as text. Check the server's tool-call parser and chat template.";
  }
  return closing.text === '' && before.length === 1 ? 'Its answer was empty.' : null;
}
