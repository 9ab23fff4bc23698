import { createMiddleware } from 'langchain';
import { tokensIn } from '../../prompt/tokens';
import { USED_UP } from '../allowance';
import { asSent } from '../chat-model';
import { ModelFailure, type Task, type Tokens } from '../model';

/** Makes a request only while the day has tokens left, and adds its tokens to `total`. */
export function tokenMeter({ allowance, signal }: Task, total: Tokens) {
  function use(input: number, output: number): Promise<void> {
    total.input += input;
    total.output += output;
    return allowance.use({ input, output });
  }

  return createMiddleware({
    name: 'TokenMeter',
    async wrapModelCall(request, handler) {
      if (await allowance.isUsedUp()) throw new ModelFailure(USED_UP);
      signal.throwIfAborted();
      try {
        const answer = await handler(request);
        const { input_tokens = 0, output_tokens = 0 } = answer.usage_metadata ?? {};
        await use(input_tokens, output_tokens);
        return answer;
      } catch (error) {
        // A request that Drover gave up on is billed all the same.
        const sent = [request.systemMessage.text, request.tools, request.messages.map(asSent)];
        if (signal.aborted) await use(tokensIn(sent), 0);
        throw error;
      }
    },
  });
}
