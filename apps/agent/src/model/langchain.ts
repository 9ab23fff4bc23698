import { messageOf } from '@drover/bus';
import { oneLine, formatSpan } from '@drover/fleet';
import { HumanMessage, SystemMessage, ToolMessage } from '@langchain/core/messages';
import { ChatOpenAICompletions } from '@langchain/openai';
import { createAgent, createMiddleware, tool } from 'langchain';
import { roomBeside } from '../prompt/tokens';
import { fit } from './fit';
import { ConversationGuard } from './guard';
import type { Conversation, Model, Task } from './model';
import { complete, ModelFailure, type Server } from './server';
import { specOf } from './tool';
import { ToolRunner } from './tool-runner';

/** Well above what the guard's limit on steps can use, so that the guard stops it first. */
const GRAPH_STEPS_PER_STEP = 10;

/** A LangChain agent on a chat-completions server, whatever the model is called. */
export class LangChainModel implements Model {
  constructor(private readonly server: Server) {
    // LangChain has no switch for tracing or for its gateway. It obeys these wherever it runs.
    for (const name of Object.keys(process.env)) {
      if (/^LANG(SMITH|CHAIN)_/.test(name)) Reflect.deleteProperty(process.env, name);
    }
  }

  async converse(task: Task): Promise<Conversation> {
    const { timeout_ms } = this.server;
    const ending = new AbortController();
    const end = () => ending.abort();
    const timer = setTimeout(end, timeout_ms);
    task.signal.addEventListener('abort', end);
    if (task.signal.aborted) end();

    const { signal } = ending;
    const guard = new ConversationGuard(task, (body) => complete(this.server, body, signal));
    const runner = new ToolRunner(signal);
    const outcome = await this.talk({ ...task, signal }, guard, runner).then(
      (text) => ({ text, failure: null }),
      (error: unknown) => {
        const late = `It had not finished after ${formatSpan(timeout_ms)} (DROVER_MODEL_TIMEOUT_S).`;
        return { text: '', failure: signal.aborted ? late : failureIn(error) };
      },
    );
    clearTimeout(timer);
    task.signal.removeEventListener('abort', end);
    end();
    await runner.idle();
    return { ...outcome, calls: runner.calls, tokens: guard.tokens };
  }

  private async talk(task: Task, guard: ConversationGuard, runner: ToolRunner): Promise<string> {
    const { system, prompt, tools, budget, steps, signal } = task;
    const room = roomBeside(budget, system, tools);
    const limits = createMiddleware({
      name: 'Limits',
      wrapModelCall: (request, handler) => {
        const messages = [new SystemMessage(system), ...fit(request.messages, room)];
        return handler({ ...request, messages });
      },
      wrapToolCall: async ({ toolCall: { id } }) =>
        new ToolMessage({
          tool_call_id: id ?? '',
          content: await runner.run(guard.callWith(id), guard.steps),
        }),
    });
    const declared = tools.map(specOf).map(({ function: { name, description, parameters } }) =>
      // The middleware runs each call, once the guard has checked it.
      tool(() => '', { name, description, schema: parameters }),
    );
    const agent = createAgent({
      model: this.client(guard),
      // One node for all of a step's calls, which the runner takes in turn anyway.
      version: 'v1',
      tools: declared,
      middleware: [limits],
    });
    const { messages } = await agent.invoke(
      { messages: [new HumanMessage(prompt)] },
      { signal, recursionLimit: steps * GRAPH_STEPS_PER_STEP },
    );
    return messages.at(-1)?.text ?? '';
  }

  /** Streaming would repair truncated arguments, and fetch a tokenizer from the internet. */
  private client(guard: ConversationGuard): ChatOpenAICompletions {
    const { server } = this;
    const send = async (_url: unknown, request?: RequestInit) =>
      Response.json(await guard.relay(request?.body as string));
    return new ChatOpenAICompletions({
      model: server.model,
      // The client insists on a key. `complete` sends the real one, if there is one.
      apiKey: 'unused',
      streaming: false,
      maxRetries: 0,
      configuration: { baseURL: server.url, fetch: send },
    });
  }
}

/** The layers in between wrap an error in their own. */
function failureIn(error: unknown): string {
  for (let inner = error; inner; inner = (inner as { cause?: unknown }).cause) {
    if (inner instanceof ModelFailure) return inner.message;
  }
  return `Its answer could not be used (${oneLine(messageOf(error), 200)}).`;
}
