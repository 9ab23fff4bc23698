import { isDeepStrictEqual as same } from 'node:util';
import type { Call, Script } from '../support/model';

// Written from each provider's docs or source, and from errors that its users have published.

type Fields = Record<string, unknown>;
type ToolCall = Fields & { id: string; function: { name: string; arguments: string } };
type Message = Fields & { role: string; tool_calls?: ToolCall[] };
/** A request, with the model's earlier turns as they came back and as they were given. */
type Request = Fields & { messages: Message[]; turns: Message[]; given: Message[] };

export interface Provider {
  /** What the operator must put in DROVER_MODEL_PARAMS. */
  params?: Fields;
  id: (serial: number) => string;
  /** Its message, beside the role. The text is empty if there are calls. */
  message: (text: string, calls: ToolCall[] | undefined, step: number) => Fields;
  usage: Fields;
  /** The body of an error. */
  error: (message: string, code: number) => unknown;
  /** The words and status with which it refuses a request, if it does. */
  refuses?: (request: Request) => false | [words: string, code?: number, body?: unknown];
  tooLong: string;
}

/** What each answer costs. Where a provider tells, 600 are cached and 30 are thought. */
export const COST = { input: 9000, output: 50 };
const totals = { prompt_tokens: 9000, completion_tokens: 50, total_tokens: 9050 };
const cached = { ...totals, prompt_tokens_details: { cached_tokens: 600 } };
const detailed = { ...cached, completion_tokens_details: { reasoning_tokens: 30 } };

const invalid = (message: string) => ({
  error: { message, type: 'invalid_request_error', param: null, code: null },
});
const coded = (type?: string) => (message: string, code: number) => ({
  error: { code, message, type },
});
const indexed = (calls?: ToolCall[]) => calls?.map((call, index) => ({ ...call, index }));

const lost = ({ turns, given }: Request, part: (message: Message) => unknown) =>
  turns.some((turn, index) => !same(part(turn), part(given[index])));

const brokenArguments = ({ turns }: Request) =>
  turns
    .flatMap(({ tool_calls = [] }) => tool_calls)
    .some((call) => !/^\{.*\}$/s.test(call.function.arguments));

const unanswered = ({ turns, messages }: Request) =>
  !same(
    turns.flatMap(({ tool_calls = [] }) => tool_calls.map(({ id }) => id)),
    messages.flatMap(({ role, tool_call_id }) => (role === 'tool' ? [tool_call_id] : [])),
  );

export const PROVIDERS = {
  OpenAI: {
    params: { reasoning_effort: 'none' },
    id: (serial) => `call_${'Qx7'.repeat(7)}${serial}`,
    message: (text, tool_calls) => ({
      content: text || null,
      refusal: null,
      annotations: [],
      tool_calls,
    }),
    usage: detailed,
    error: invalid,
    refuses: (request) =>
      (request.reasoning_effort !== 'none' && [
        'Function tools with reasoning_effort are not supported for gpt-5.6 in ' +
          '/v1/chat/completions. To use function tools, use /v1/responses or set ' +
          "reasoning_effort to 'none'.",
      ]) ||
      (unanswered(request) && ['Each tool_call_id needs a tool message.']),
    tooLong: 'Input tokens exceed the configured limit of 8000 tokens.',
  },
  Anthropic: {
    id: (serial) => `toolu_01${'Hn4'.repeat(7)}${serial}`,
    message: (text, tool_calls) => ({ content: text || 'I will see to that.', tool_calls }),
    usage: totals,
    error: invalid,
    refuses: (request) =>
      unanswered(request) && ['`tool_use` ids were found without `tool_result` blocks'],
    tooLong: 'prompt is too long: 9000 tokens > 8000 maximum',
  },
  Gemini: {
    id: (serial) => `function-call-${serial}`,
    message: (text, calls, step) => {
      if (!calls) return { content: text };
      const extra_content = { google: { thought_signature: btoa(`signed ${step}`) } };
      return { tool_calls: calls.with(0, { ...calls[0], extra_content }) };
    },
    // Its thoughts show only in the total.
    usage: { ...totals, completion_tokens: 20 },
    error: (message, code) => [{ error: { code, message, status: 'INVALID_ARGUMENT' } }],
    refuses: (request) =>
      (lost(request, ({ tool_calls }) => tool_calls?.[0].extra_content) && [
        'Function call is missing a thought_signature in functionCall parts.',
      ]) ||
      (request.messages.some((message) => Object.values(message).includes(null)) && [
        'Value is not a string: null',
      ]) ||
      (/"(\$schema|additionalProperties|exclusiveMinimum)"/.test(JSON.stringify(request.tools)) && [
        'Invalid JSON payload received. Unknown name',
      ]),
    tooLong: 'The input token count (9000) exceeds the maximum number of tokens allowed (8000).',
  },
  OpenRouter: {
    id: (serial) => `tool_${serial}_Zr8`,
    message: (content, calls, step) => ({
      content,
      refusal: null,
      reasoning: null,
      reasoning_details: [
        { type: 'reasoning.encrypted', data: btoa(`sealed ${step}`), format: 'google-gemini-v1' },
      ],
      tool_calls: indexed(calls),
    }),
    usage: { ...detailed, cost: 0.004 },
    error: coded(),
    refuses: (request) => {
      const raw = 'Gemini models require OpenRouter reasoning details to be preserved.';
      const error = { code: 400, message: 'Provider returned error', metadata: { raw } };
      return lost(request, (turn) => turn.reasoning_details) && [raw, 400, { error }];
    },
    tooLong: "This endpoint's maximum context length is 8000 tokens.",
  },
  DeepSeek: {
    id: (serial) => `call_0${serial}_Vb2`,
    // It may think nothing, and wants even that back.
    message: (content, calls, step) => ({
      content,
      reasoning_content: step === 0 ? 'The queue is long.\n'.repeat(40) : '',
      tool_calls: indexed(calls),
    }),
    usage: { ...detailed, prompt_cache_hit_tokens: 600, prompt_cache_miss_tokens: 8400 },
    error: invalid,
    refuses: (request) =>
      lost(request, (turn) => turn.reasoning_content) && [
        'The `reasoning_content` in the thinking mode must be passed back to the API.',
      ],
    tooLong: "This model's maximum context length is 8000 tokens.",
  },
  vLLM: {
    id: (serial) => `chatcmpl-tool-9f3c${serial}`,
    message: (text, tool_calls = []) => ({
      content: text || null,
      ...{ refusal: null, annotations: null, audio: null, function_call: null },
      reasoning: 'The queue is long.',
      tool_calls,
    }),
    usage: { ...totals, prompt_tokens_details: null },
    error: coded('BadRequestError'),
    refuses: (request) => brokenArguments(request) && ['Unterminated string starting at: line 1'],
    tooLong: "This model's maximum context length is 8000 tokens.",
  },
  'llama.cpp': {
    id: (serial) => `${serial}`.padStart(32, 'k'),
    message: (content, tool_calls) => ({ content, reasoning_content: 'It is long.', tool_calls }),
    usage: cached,
    error: (message, code) =>
      coded(code === 500 ? 'server_error' : 'exceed_context_size_error')(message, code),
    refuses: (request) =>
      brokenArguments(request) && ['Failed to parse tool call arguments as JSON', 500],
    tooLong: 'request (9000 tokens) exceeds the available context size (8000 tokens)',
  },
  Ollama: {
    id: (serial) => `call_w5tm0a${serial}`,
    message: (content, calls) => ({ content, reasoning: 'Long.', tool_calls: indexed(calls) }),
    usage: totals,
    error: invalid,
    refuses: (request) => brokenArguments(request) && ['invalid tool call arguments'],
    // Only for a few models. For the others it cuts the prompt, which `agent check` notices.
    tooLong: 'the prompt is longer than the context length currently available to the model',
  },
} satisfies Record<string, Provider>;

/** A model that gives these answers in turn, behind this provider. */
export function behind(provider: Provider, ...answers: (string | Call[])[]): Script {
  const given = answers.map((answer, step): Message => {
    if (typeof answer === 'string') {
      return { role: 'assistant', ...provider.message(answer, undefined, step) };
    }
    const calls = answer.map(({ name, args }, index) => ({
      id: provider.id(step * 10 + index),
      type: 'function',
      function: { name, arguments: typeof args === 'string' ? args : JSON.stringify(args) },
    }));
    return { role: 'assistant', ...provider.message('', calls, step) };
  });

  let step = 0;
  return ({ raw }) => {
    const sent = JSON.parse(raw) as Request;
    const turns = sent.messages.filter(({ role }) => role === 'assistant');
    // The oldest turns may have been left out to save room.
    const kept = given.slice(step - turns.length);
    const refusal = provider.refuses?.({ ...sent, turns, given: kept });
    if (refusal) {
      const [words, status = 400, body = provider.error(words, status)] = refusal;
      return { status, body: JSON.stringify(body) };
    }
    const message = given[step++];
    const finish_reason = message.tool_calls?.length ? 'tool_calls' : 'stop';
    const choices = [{ index: 0, message, finish_reason }];
    const reply = { id: `reply-${step}`, object: 'chat.completion', model: sent.model, choices };
    return { status: 200, body: JSON.stringify({ ...reply, usage: provider.usage }) };
  };
}
