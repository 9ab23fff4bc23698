import { messageOf } from '@drover/bus';
import { oneLine } from '@drover/fleet';
import { AIMessage, ToolMessage, type BaseMessage } from '@langchain/core/messages';
import type { Mutex } from 'async-mutex';
import { createMiddleware, toolErrorMiddleware, ToolInvocationError } from 'langchain';
import { clip } from '../../prompt/tokens';
import { isCutOff } from '../chat-model';
import type { Conversation } from '../model';

const RECORDED_TOKENS = 1500;
const NOT_RUN = 'Not run:';

const notRun = (problem: string): string => `${NOT_RUN} ${problem}. Call it again, correctly.`;

export const isNotRun = (result: ToolMessage): boolean => result.text.startsWith(NOT_RUN);

const answersIn = (messages: readonly BaseMessage[]): AIMessage[] =>
  messages.filter((message) => AIMessage.isInstance(message));

/** The arguments as the model wrote them, if they are no JSON object. */
const unparsed = (answer: AIMessage | undefined, callId: string | undefined) =>
  answer?.invalid_tool_calls?.find(({ id }) => id === callId)?.args;

/** LangChain would run a step's calls all at once. Each must see what the last one did. */
export const callsInTurn = (turn: Mutex, record: Conversation['calls']) =>
  createMiddleware({
    name: 'CallsInTurn',
    wrapToolCall: (request, handler) =>
      turn.runExclusive(async () => {
        const { toolCall, state, runtime } = request;
        runtime.signal?.throwIfAborted();
        const outcome = await handler(request);
        const answers = answersIn(state.messages);
        record.push({
          step: answers.length,
          name: oneLine(toolCall.name, 64),
          arguments: unparsed(answers.at(-1), toolCall.id)?.slice(0, 500) ?? toolCall.args,
          result: ToolMessage.isInstance(outcome) ? clip(outcome.text, RECORDED_TOKENS) : '',
        });
        return outcome;
      }),
  });

/** Tells the model what went wrong. LangChain's own words would hold a stack trace. */
export const errorsAsResults = () =>
  toolErrorMiddleware({
    onError: (error) =>
      ToolInvocationError.isInstance(error)
        ? notRun(oneLine(error.toolError.message, 400))
        : `Failed: ${messageOf(error)}`,
  });

/** What is left of a call that was cut off could rent the wrong offer. */
export const wholeCallsOnly = () =>
  createMiddleware({
    name: 'WholeCallsOnly',
    wrapToolCall(request, handler) {
      const { tool, toolCall, state } = request;
      const refusal = (problem: string) =>
        new ToolMessage({ tool_call_id: toolCall.id ?? '', content: notRun(problem) });
      const answer = answersIn(state.messages).at(-1);
      if (!answer || isCutOff(answer)) return refusal('the answer was cut off');
      if (!tool) return refusal('there is no such tool');
      if (unparsed(answer, toolCall.id)) return refusal('the arguments are not valid JSON');
      return handler(request);
    },
  });
