import { AIMessage } from '@langchain/core/messages';
import { z } from 'zod';
import { clip, tokensIn } from '../prompt/tokens';
import type { Conversation, Task } from './model';
import { ModelFailure } from './server';
import { checkCall, type CheckedCall } from './tool-runner';

const MOST_CALLS = 60;
const MOST_BAD_TURNS = 3;
const ASIDE_TOKENS = 200;

const SentCalls = z.array(
  z.object({ function: z.object({ name: z.string(), arguments: z.unknown() }) }),
);

/** Some servers leave the model's reasoning in its answer. */
const withoutThoughts = (text: string): string => text.replace(/^[^]*<\/think>/, '').trim();

/** Holds one conversation to its limits, and checks each answer before LangChain acts on it. */
export class Referee {
  readonly tokens: Conversation['tokens'] = { input: 0, output: 0 };
  private readonly calls = new Map<string, CheckedCall>();
  private steps = 0;
  private badTurns = 0;
  private lastProblem = '';
  private lastRequestTokens = 0;

  constructor(private readonly task: Task) {}

  /** Sees the very bytes that are about to be sent. */
  admit(body: string): void {
    const { budget, steps } = this.task;
    if (++this.steps > steps) throw new ModelFailure(`It had not finished after ${steps} steps.`);
    this.lastRequestTokens = tokensIn(JSON.parse(body));
    if (this.lastRequestTokens <= budget) return;
    throw new ModelFailure(
      `A request needs ${this.lastRequestTokens} tokens, and context_tokens is ${budget}. Raise it.`,
    );
  }

  callWith(id: string | undefined): CheckedCall {
    return this.calls.get(id ?? '') ?? { name: '', args: {}, problem: 'the call is unknown' };
  }

  /**
   * The answer, rebuilt. LangChain would end the run on a malformed call without a word, and would
   * skip a message or a call whose id it has seen before.
   */
  review(answer: AIMessage): AIMessage {
    this.tokens.input += answer.usage_metadata?.input_tokens ?? this.lastRequestTokens;
    this.tokens.output += answer.usage_metadata?.output_tokens ?? tokensIn(answer.text);
    const content = withoutThoughts(answer.text);
    const truncated =
      (answer.response_metadata as { finish_reason?: unknown }).finish_reason === 'length';
    // eslint-disable-next-line @typescript-eslint/no-deprecated -- Only here are they unrepaired.
    const sent = SentCalls.safeParse(answer.additional_kwargs.tool_calls ?? []);
    if (!sent.success) throw new ModelFailure('Its tool calls are not in the standard form.');
    if (sent.data.length === 0) return this.closing(content, truncated);

    const calls = sent.data.map(({ function: { name, arguments: args = '' } }) => {
      const text = typeof args === 'string' ? args : JSON.stringify(args);
      return checkCall(this.task.tools, { name: name.slice(0, 64), arguments: text, truncated });
    });
    this.count(calls);
    const tool_calls = calls.map((call) => {
      // Nine letters and digits, which is all that some servers accept.
      const id = `call${String(this.calls.size).padStart(5, '0')}`;
      this.calls.set(id, call);
      return { id, name: call.name, args: 'tool' in call ? (call.args as object) : {} };
    });
    return new AIMessage({ content: clip(content, ASIDE_TOKENS), tool_calls });
  }

  private count(calls: CheckedCall[]): void {
    if (this.calls.size + calls.length > MOST_CALLS) {
      throw new ModelFailure(`It asked for more than ${MOST_CALLS} tool calls.`);
    }
    const problems = calls.flatMap((call) =>
      'problem' in call ? `${call.name}: ${call.problem}` : [],
    );
    this.badTurns = problems.length === calls.length ? this.badTurns + 1 : 0;
    this.lastProblem = problems[0] ?? '';
    if (this.badTurns === MOST_BAD_TURNS) throw this.malformed();
  }

  private closing(content: string, truncated: boolean): AIMessage {
    if (this.badTurns > 0) throw this.malformed();
    if (truncated) throw new ModelFailure('Its answer was cut off.');
    if (/<tool_call>|<function=|\[TOOL_CALLS\]|^\{\s*"name"\s*:/.test(content)) {
      throw new ModelFailure(
        "It wrote a tool call as text. Turn on the server's tool-call parser.",
      );
    }
    if (content === '' && this.calls.size === 0) throw new ModelFailure('Its answer was empty.');
    return new AIMessage({ content });
  }

  private malformed(): ModelFailure {
    return new ModelFailure(`Its tool calls were malformed (${this.lastProblem}).`);
  }
}
