import { AIMessage, type BaseMessage } from '@langchain/core/messages';
import type { ChatResult } from '@langchain/core/outputs';
import {
  ChatOpenAICompletions,
  convertMessagesToCompletionsMessageParams,
} from '@langchain/openai';
import { randomUUID } from 'node:crypto';
import { z } from 'zod';
import { clip, tokensIn } from '../prompt/tokens';
import { jsonIn, type Completion } from './completion';
import { complete, type Server } from './server';

const COMMENT_TOKENS = 100;
const Arguments = z.record(z.string(), z.unknown());

/**
 * LangChain's OpenAI model drops the reasoning and signatures that providers want back, and its
 * client drops the words of their errors. This one sends each answer back as it came.
 * It never streams: that would repair cut-off arguments, and fetch a tokenizer from the internet.
 */
export class ChatServer extends ChatOpenAICompletions {
  /** Of one conversation, also of the turns that no longer fit into its requests. */
  private readonly callIds = new Set<string>();

  constructor(private readonly server: Server) {
    super({ model: server.model, disableStreaming: true });
  }

  override async _generate(
    history: BaseMessage[],
    options: this['ParsedCallOptions'],
  ): Promise<ChatResult> {
    const request = { tools: options.tools, messages: history.map(asSent) };
    const completion = await complete(this.server, request, options.signal);
    const { input, output } = completion.usage ?? {
      input: tokensIn(request),
      output: tokensIn(completion.message),
    };
    const message = answerOf(completion, this.callIds);
    message.usage_metadata = {
      input_tokens: input,
      output_tokens: output,
      total_tokens: input + output,
    };
    return { generations: [{ text: message.text, message }] };
  }
}

const metadataOf = (message: BaseMessage): Record<string, unknown> => message.response_metadata;

/** A message as it goes to the server. */
export function asSent(message: BaseMessage): unknown {
  const [converted] = convertMessagesToCompletionsMessageParams({ messages: [message] });
  return metadataOf(message).received ?? { ...converted, name: undefined };
}

export const isCutOff = (answer: AIMessage): boolean => metadataOf(answer).is_cut_off === true;

/** Some servers leave the model's reasoning in its answer. */
const withoutThoughts = (text: string): string => text.replace(/^[^]*<\/think>/, '').trim();

/** Gemini and llama.cpp refuse the nulls that others send. */
const withoutNulls = (fields: object): object =>
  Object.fromEntries(Object.entries(fields).filter(([, value]) => value !== null));

function answerOf({ message, is_cut_off }: Completion, taken: Set<string>): AIMessage {
  const calls = (message.tool_calls ?? []).map((call) => {
    // LangChain skips a call whose id it has seen. Nine characters are all that some servers take.
    const id = call.id && !taken.has(call.id) ? call.id : randomUUID().slice(-9);
    taken.add(id);
    const { name, arguments: given } = call.function;
    const text = (typeof given === 'string' ? given.trim() : JSON.stringify(given ?? {})) || '{}';
    const args = Arguments.safeParse(jsonIn(text)).data;
    // A server that is sent back broken arguments refuses the rest of the conversation.
    const sound = { name, arguments: args ? text : '{}' };
    return { id, name, text, args, sent: { ...call, id, type: 'function', function: sound } };
  });
  const content = withoutThoughts(message.content ?? '');
  const received = withoutNulls({
    ...message,
    role: 'assistant',
    content: typeof message.content === 'string' ? clip(content, COMMENT_TOKENS) : null,
    tool_calls: calls.map(({ sent }) => withoutNulls(sent)),
  });
  return new AIMessage({
    content,
    // A malformed call is among these too, or LangChain would end the run on it without a word.
    tool_calls: calls.map(({ id, name, args = {} }) => ({ id, name, args })),
    invalid_tool_calls: calls.flatMap(({ id, name, text, args }) =>
      args ? [] : { id, name, args: text },
    ),
    response_metadata: { received, is_cut_off },
  });
}
