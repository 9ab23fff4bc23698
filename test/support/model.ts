import { once } from 'node:events';
import { createServer, type IncomingHttpHeaders } from 'node:http';
import type { AddressInfo } from 'node:net';
import { text } from 'node:stream/consumers';

export interface ModelRequest {
  path: string;
  headers: IncomingHttpHeaders;
  /** The body as it was sent, and parsed. */
  raw: string;
  body: {
    model: string;
    stream?: boolean;
    messages: { role: string; content: string; tool_calls?: unknown[] }[];
    tools?: { function: { name: string } }[];
  };
  /** The observation that the run began with. */
  prompt: string;
  /** How many answers the model has given in this run, and the results of its last calls. */
  step: number;
  results: string[];
  /** Whether it comes from the diagnostic sub-agent. */
  diagnosis: boolean;
  at: number;
}

export interface Call {
  name: string;
  /** A string is sent as it is, so that it can be malformed. */
  args?: object | string;
}

/** Closing words, tool calls, an answer in detail, or an HTTP response that is no completion. */
export type Answer =
  | string
  | Call
  | Call[]
  | { content?: string; calls?: Call[]; finish_reason: string }
  | { status: number; headers?: Record<string, string>; body?: string };

export type Script = (request: ModelRequest) => Answer | Promise<Answer>;

export const call = (name: string, args: Call['args'] = {}): Call => ({ name, args });

/** In every run: these answers in turn, and then the last one again. */
export const inTurn =
  (...answers: Answer[]): Script =>
  ({ step }) =>
    answers[Math.min(step, answers.length - 1)];

export const neverAnswers: Script = () => new Promise(() => undefined);

const proposesChange = (prompt: string): boolean =>
  /The planner's proposal:\n(?!No change)/.test(prompt);

/** Applies the planner's proposal whenever there is one. */
export const followsPlan: Script = ({ prompt, step, diagnosis }) => {
  if (diagnosis) return '{"cause": "unknown", "evidence": [], "advice": "Read its logs."}';
  if (step > 0) return 'I followed the plan.';
  return proposesChange(prompt) ? call('apply_plan', { reason: 'I agree' }) : 'All is well.';
};

export type ScriptedModel = Awaited<ReturnType<typeof startModel>>;

/** An OpenAI-compatible server on loopback. Its `script` may be replaced at any time. */
export async function startModel(script: Script = followsPlan) {
  const server = createServer(async (incoming, response) => {
    const raw = await text(incoming).catch(() => null);
    if (raw === null) return;
    const request = { path: incoming.url, headers: incoming.headers, ...parse(raw) };
    model.requests.push(request);
    const { status, headers, body } =
      request.path === '/v1/chat/completions'
        ? responseOf(await model.script(request), request)
        : { status: 404, headers: {}, body: '' };
    response.writeHead(status, { 'content-type': 'application/json', ...headers }).end(body);
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const url = `http://127.0.0.1:${(server.address() as AddressInfo).port}/v1`;

  const model = {
    url,
    script,
    requests: [] as ModelRequest[],
    /** What points Drover at it. */
    env: { DROVER_MODEL: 'scripted', OPENAI_BASE_URL: url },
    async stop() {
      server.closeAllConnections();
      await new Promise((closed) => server.close(closed));
    },
  };
  return model;
}

function parse(raw: string) {
  const body = (
    raw.startsWith('{"model"') ? JSON.parse(raw) : { messages: [] }
  ) as ModelRequest['body'];
  const { messages, tools = [] } = body;
  const lastAnswer = messages.findLastIndex(({ role }) => role === 'assistant');
  return {
    raw,
    body,
    prompt: messages.find(({ role }) => role === 'user')?.content ?? '',
    step: messages.filter(({ role }) => role === 'assistant').length,
    results: lastAnswer < 0 ? [] : messages.slice(lastAnswer + 1).map(({ content }) => content),
    diagnosis: tools.some((tool) => tool.function.name === 'search_logs'),
    at: performance.now(),
  };
}

function responseOf(answer: Answer, request: ModelRequest) {
  if (typeof answer === 'string') return completion({ content: answer }, request);
  if (Array.isArray(answer)) return completion({ calls: answer }, request);
  if ('name' in answer) return completion({ calls: [answer] }, request);
  return 'status' in answer ? { headers: {}, body: '', ...answer } : completion(answer, request);
}

/** Its ids repeat from one answer to the next, as those of some self-hosted servers do. */
function completion(
  { content = null, calls = [], finish_reason = calls.length > 0 ? 'tool_calls' : 'stop' },
  request: ModelRequest,
) {
  const tool_calls = calls.map(({ name, args = {} }, index) => ({
    id: `call_${index}`,
    type: 'function',
    function: { name, arguments: typeof args === 'string' ? args : JSON.stringify(args) },
  }));
  const message = { role: 'assistant', content, ...(calls.length > 0 && { tool_calls }) };
  const [prompt_tokens, completion_tokens] = [request.raw, JSON.stringify(message)].map((sent) =>
    Math.ceil(sent.length / 4),
  );
  const body = JSON.stringify({
    id: 'chatcmpl-scripted',
    object: 'chat.completion',
    created: 0,
    model: request.body.model,
    choices: [{ index: 0, message, finish_reason }],
    usage: { prompt_tokens, completion_tokens, total_tokens: prompt_tokens + completion_tokens },
  });
  return { status: 200, headers: {}, body };
}
