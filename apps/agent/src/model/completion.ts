import { z } from 'zod';

// Loose, since providers add reasoning and signatures that they want back on the next call.
const ToolCall = z.looseObject({
  id: z.string().nullish(),
  function: z.object({ name: z.string(), arguments: z.unknown().optional() }),
});

const Parts = z
  .array(z.object({ text: z.string().catch('') }))
  .transform((parts) => parts.map(({ text }) => text).join(''));

const Message = z.looseObject({
  content: z.union([z.string(), Parts]).nullish(),
  tool_calls: z.array(ToolCall).nullish(),
});

const count = z.int().nonnegative();

const Usage = z
  .object({ prompt_tokens: count.min(1), completion_tokens: count, total_tokens: count.catch(0) })
  .transform(({ prompt_tokens: input, completion_tokens, total_tokens }) => ({
    input,
    // Gemini bills its thoughts, and counts them only in the total.
    output: Math.max(completion_tokens, total_tokens - input),
  }));

/** What Drover reads of a server's reply. */
export const Completion = z
  .object({
    choices: z.tuple(
      [z.object({ message: Message, finish_reason: z.string().nullish() })],
      z.unknown(),
    ),
    usage: Usage.optional().catch(undefined),
  })
  .transform(({ choices: [{ message, finish_reason }], usage }) => ({
    message,
    is_cut_off: finish_reason === 'length',
    usage,
  }));
export type Completion = z.infer<typeof Completion>;

/** Undefined if the text is not JSON. */
export function jsonIn(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}
