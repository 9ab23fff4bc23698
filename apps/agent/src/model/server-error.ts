import { z } from 'zod';

interface ServerError {
  words: string;
  /** The HTTP status that the error names, whatever its reply came with. */
  status?: number;
}

const Details = z
  .object({
    message: z.string(),
    code: z.coerce.number().int().min(400).max(599).optional().catch(undefined),
    // OpenRouter's own message may be no more than "Provider returned error".
    metadata: z.object({ raw: z.string() }).optional().catch(undefined),
  })
  .transform(({ message, code, metadata }) => ({
    words: metadata ? `${message}: ${metadata.raw}` : message,
    status: code,
  }));

const Words = z
  .string()
  .min(1)
  .transform((words) => ({ words }));
const Wrapped = z.object({ error: z.union([Details, Words]) }).transform(({ error }) => error);
const InFirst = z.tuple([Wrapped], z.unknown()).transform(([error]) => error);

/** Gemini puts its error in an array. OpenRouter may put one in the choice that it cut short. */
const Reply = z.union([
  Wrapped,
  InFirst,
  z.object({ choices: InFirst }).transform(({ choices }) => choices),
]);

export const errorIn = (reply: unknown): ServerError | undefined => Reply.safeParse(reply).data;
