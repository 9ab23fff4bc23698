import { messageOf } from '@drover/bus';
import { formatSpan, oneLine, SECOND } from '@drover/fleet';
import { AIMessage, HumanMessage, SystemMessage } from '@langchain/core/messages';
import { DynamicStructuredTool } from '@langchain/core/tools';
import { Mutex } from 'async-mutex';
import {
  createAgent,
  MiddlewareError,
  modelCallLimitMiddleware,
  modelRetryMiddleware,
  ToolCallLimitExceededError,
  toolCallLimitMiddleware,
} from 'langchain';
import { ChatServer } from './chat-model';
import { soundAnswers } from './middleware/answers';
import { contextLimit } from './middleware/context';
import { tokenMeter } from './middleware/meter';
import { callsInTurn, errorsAsResults, wholeCallsOnly } from './middleware/tool-calls';
import { ModelFailure, type Conversation, type Model, type Task } from './model';
import { ServerFailure, type Server } from './server';

const MOST_CALLS = 60;
/** The planner can decide now, so a longer wait is not worth it. */
const LONGEST_PAUSE = 5 * SECOND;
/** Well above what a step takes, so that the limit on steps is reached first. */
const GRAPH_STEPS_PER_STEP = 10;

const retries = () =>
  modelRetryMiddleware({
    maxRetries: 2,
    initialDelayMs: 250,
    retryOn: (error) =>
      error instanceof ServerFailure && (error.retryAfterMs ?? Infinity) <= LONGEST_PAUSE,
    // By default the error would come back as the model's own answer.
    onFailure: 'error',
  });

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
    const turn = new Mutex();
    const tokens = { input: 0, output: 0 };
    const talk: Conversation = { text: '', failure: null, calls: [], tokens };
    try {
      talk.text = await this.run({ ...task, signal }, talk, turn);
    } catch (error) {
      const late = `It had not finished after ${formatSpan(timeout_ms)} (DROVER_MODEL_TIMEOUT_S).`;
      talk.failure = signal.aborted ? late : failureIn(error, task);
    }
    clearTimeout(timer);
    task.signal.removeEventListener('abort', end);
    end();
    // LangChain gives up at once, while a command may still be on its way.
    await turn.runExclusive(() => undefined);
    return talk;
  }

  private async run(task: Task, { calls, tokens }: Conversation, turn: Mutex): Promise<string> {
    const { system, prompt, tools, steps, signal } = task;
    const agent = createAgent({
      model: new ChatServer(this.server),
      systemPrompt: new SystemMessage(system),
      // `tool()` would let go of a running tool once the signal aborts.
      tools: tools.map(
        (tool) => new DynamicStructuredTool({ ...tool, func: (call) => tool.run(call, signal) }),
      ),
      // One node for all of a step's calls, which keeps them in order.
      version: 'v1',
      // Outermost first.
      middleware: [
        modelCallLimitMiddleware({ runLimit: steps, exitBehavior: 'error' }),
        toolCallLimitMiddleware({ runLimit: MOST_CALLS, exitBehavior: 'error' }),
        soundAnswers(),
        contextLimit(task),
        retries(),
        tokenMeter(task, tokens),
        callsInTurn(turn, calls),
        errorsAsResults(),
        wholeCallsOnly(),
      ],
    });
    const { messages } = await agent.invoke(
      { messages: [new HumanMessage(prompt)] },
      { signal, recursionLimit: (steps + 1) * GRAPH_STEPS_PER_STEP },
    );
    const last = messages.at(-1);
    if (AIMessage.isInstance(last) && !last.tool_calls?.length) return last.text;
    throw new ModelFailure('It gave no closing answer.');
  }
}

function failureIn(error: unknown, task: Task): string {
  if (error instanceof ModelFailure) return error.message;
  if (MiddlewareError.isInstance(error) && error.cause) return failureIn(error.cause, task);
  if (error instanceof ToolCallLimitExceededError) {
    return `It asked for more than ${MOST_CALLS} tool calls.`;
  }
  // LangChain does not export this one.
  if (error instanceof Error && error.name === 'ModelCallLimitMiddlewareError') {
    return `It had not finished after ${task.steps} steps.`;
  }
  return `Its answer could not be used (${oneLine(messageOf(error), 200)}).`;
}
