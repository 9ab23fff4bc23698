import { messageOf } from '@drover/bus';
import { Mutex } from 'async-mutex';
import { clip } from '../prompt/tokens';
import type { Conversation } from './model';
import { jsonIn } from './server';
import type { Tool } from './tool';

/** How the result of a call that was not run begins. */
export const NOT_RUN = 'Not run:';
const RECORDED_TOKENS = 1500;

/** A call as the model sent it. */
interface RawCall {
  name: string;
  arguments: string;
  /** The answer that held it was cut off. */
  truncated: boolean;
}

export type CheckedCall = { name: string; args: unknown } & ({ tool: Tool } | { problem: string });

export function checkCall(tools: readonly Tool[], call: RawCall): CheckedCall {
  const { name } = call;
  const args = call.arguments.trim() === '' ? {} : jsonIn(call.arguments);
  const unfit = (problem: string) => ({ name, args: call.arguments.slice(0, 500), problem });
  const tool = tools.find((one) => one.name === name);
  if (call.truncated) return unfit('the answer was cut off');
  if (!tool) return unfit('there is no such tool');
  if (args === undefined) return unfit('the arguments are not valid JSON');
  const parsed = tool.schema.safeParse(args);
  if (parsed.success) return { name, args: parsed.data, tool };
  return unfit(
    parsed.error.issues.map(({ path, message }) => `${path.join('.')}: ${message}`).join('; '),
  );
}

/** Runs calls one at a time, so that each sees what the last one did, and none after the end. */
export class ToolRunner {
  readonly calls: Conversation['calls'] = [];
  private readonly turn = new Mutex();

  constructor(private readonly signal: AbortSignal) {}

  run(call: CheckedCall, step: number): Promise<string> {
    return this.turn.runExclusive(async () => {
      const result = await this.resultOf(call);
      this.calls.push({
        step,
        name: call.name,
        arguments: call.args,
        result: clip(result, RECORDED_TOKENS),
      });
      return result;
    });
  }

  idle(): Promise<void> {
    return this.turn.runExclusive(() => undefined);
  }

  private async resultOf(call: CheckedCall): Promise<string> {
    if ('problem' in call) return `${NOT_RUN} ${call.problem}. Call it again, correctly.`;
    if (this.signal.aborted) return `${NOT_RUN} the time is up.`;
    return call.tool
      .run(call.args, this.signal)
      .catch((error: unknown) => `Failed: ${messageOf(error)}`);
  }
}
