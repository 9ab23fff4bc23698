import { clip, tokensIn } from '../prompt/tokens';
import type { Conversation, Task } from './model';
import { ModelFailure, type Completion } from './server';
import { checkCall, type CheckedCall } from './tool-runner';

const MOST_CALLS = 60;
const MOST_BAD_TURNS = 3;
const COMMENT_TOKENS = 200;
const CALL_AS_TEXT = /<tool_call>|<function=|\[TOOL_CALLS\]|^\{\s*"name"\s*:/;

/** Some servers leave the model's reasoning in its answer. */
const withoutThoughts = (text: string): string => text.replace(/^[^]*<\/think>/, '').trim();

/** Stands between LangChain and the server, and holds one conversation to its limits. */
export class ConversationGuard {
  readonly tokens: Conversation['tokens'] = { input: 0, output: 0 };
  steps = 0;
  private readonly calls = new Map<string, CheckedCall>();
  private badTurns = 0;
  private lastProblem = '';

  constructor(
    private readonly task: Task,
    private readonly ask: (body: string) => Promise<Completion>,
  ) {}

  /**
   * Passes a request on, and gives back a completion that is sound. LangChain would end the run
   * on a malformed call without a word, and would skip a message or a call whose id it has seen.
   */
  async relay(body: string): Promise<object> {
    const estimate = this.admit(body);
    const { choices, usage } = await this.ask(body);
    const [{ message, finish_reason }] = choices;
    this.tokens.input += usage?.prompt_tokens ?? estimate;
    this.tokens.output += usage?.completion_tokens ?? tokensIn(message);

    const content = withoutThoughts(message.content ?? '');
    const truncated = finish_reason === 'length';
    const calls = (message.tool_calls ?? []).map(({ function: { name, arguments: args } }) => {
      const text = typeof args === 'string' ? args : JSON.stringify(args ?? {});
      return checkCall(this.task.tools, { name: name.slice(0, 64), arguments: text, truncated });
    });
    const sound = calls.length > 0 ? this.turn(content, calls) : this.closing(content, truncated);
    return { id: `step-${this.steps}`, choices: [{ message: { role: 'assistant', ...sound } }] };
  }

  callWith(id: string | undefined): CheckedCall {
    return this.calls.get(id ?? '') ?? { name: '', args: {}, problem: 'the call is unknown' };
  }

  private admit(body: string): number {
    const { budget, steps } = this.task;
    if (++this.steps > steps) throw new ModelFailure(`It had not finished after ${steps} steps.`);
    const tokens = tokensIn(JSON.parse(body));
    if (tokens <= budget) return tokens;
    throw new ModelFailure(
      `A request needs ${tokens} tokens, and context_tokens is ${budget}. Raise it.`,
    );
  }

  private turn(content: string, calls: CheckedCall[]) {
    if (this.calls.size + calls.length > MOST_CALLS) {
      throw new ModelFailure(`It asked for more than ${MOST_CALLS} tool calls.`);
    }
    const problems = calls.flatMap((call) =>
      'problem' in call ? `${call.name}: ${call.problem}` : [],
    );
    this.badTurns = problems.length === calls.length ? this.badTurns + 1 : 0;
    this.lastProblem = problems[0] ?? '';
    if (this.badTurns === MOST_BAD_TURNS) throw this.malformed();

    const tool_calls = calls.map((call) => {
      // Nine letters and digits, which is all that some servers accept.
      const id = `call${String(this.calls.size).padStart(5, '0')}`;
      this.calls.set(id, call);
      const args = JSON.stringify('tool' in call ? call.args : {});
      return { id, type: 'function', function: { name: call.name, arguments: args } };
    });
    return { content: clip(content, COMMENT_TOKENS), tool_calls };
  }

  private closing(content: string, truncated: boolean) {
    if (this.badTurns > 0) throw this.malformed();
    if (truncated) throw new ModelFailure('Its answer was cut off.');
    if (CALL_AS_TEXT.test(content)) {
      throw new ModelFailure(
        "It wrote a tool call as text. Turn on the server's tool-call parser.",
      );
    }
    if (content === '' && this.calls.size === 0) throw new ModelFailure('Its answer was empty.');
    return { content };
  }

  private malformed(): ModelFailure {
    return new ModelFailure(`Its tool calls were malformed (${this.lastProblem}).`);
  }
}
