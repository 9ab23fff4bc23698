import { z } from 'zod';

export const time = z.iso.datetime();
export const figure = z.number().nullable();
export const text = z.string().nullable();

export const uuid = z.string().regex(/^[\w-]{1,64}$/, 'is not the uuid of an instance');
export const reason = z.string().trim().min(1).max(2000);
export const search = z.string().max(200).optional();

/** Zero is no blank here: a slip must not rent on demand. */
export const bid = z
  .number({ error: ({ input }) => (input === undefined ? 'is required' : 'must be a number') })
  .positive('must be above zero');

const WHOLE = 'must be a whole number';

/** Scripts and query strings send numbers as text. */
export const whole = (least: number, most = Number.MAX_SAFE_INTEGER) =>
  z
    .union([z.number(), z.string().regex(/^\d+$/, WHOLE)], {
      error: ({ input }) => (input === undefined ? 'is required' : WHOLE),
    })
    .transform(Number)
    .pipe(z.number().int(WHOLE).min(least).max(most));

export const id = whole(1);
export const seq = whole(0);

/** Asking for more than there can be gets all that there can be. */
export const atMost = (most: number) => whole(1).transform((wanted) => Math.min(wanted, most));

/** The filters apply to all that is kept, and `tail` to what they leave. */
export const logQuery = (tail: number) =>
  z.object({
    source: z.string().optional(),
    search: search.describe('Text that a line must hold, in any case'),
    tail: atMost(10_000).default(tail),
  });

/** vast-manager's list of bad hosts takes any text as an id. */
export const machineId = z
  .union([z.string(), z.number().int().positive()], {
    error: ({ input }) => (input === undefined ? 'is required' : 'must be a number or a string'),
  })
  .transform(String)
  .pipe(z.string().trim().min(1).max(64))
  .transform((text) => text.replace(/^0+(?=\d+$)/, ''));

/** vast-manager's callers send null, 0 or "" for what they leave open. */
export const unlessBlank = <Schema extends z.ZodType>(schema: Schema) =>
  z
    .preprocess(
      (given: z.input<Schema> | null | undefined) =>
        given === null || given === 0 || given === '' ? undefined : given,
      schema.optional(),
    )
    .optional();

/** Becomes epoch milliseconds. In a query string, the plus of an offset arrives as a space. */
export const moment = z
  .string()
  .describe('RFC 3339, or a date')
  .transform((given) => given.replace(/ (?=\d\d:\d\d$)/, '+'))
  .pipe(
    z.union([z.iso.datetime({ offset: true }), z.iso.date()], {
      error: 'must be a time such as 2030-01-31T12:00:00Z',
    }),
  )
  .transform((given) => Date.parse(given));

export const Ok = z.object({ ok: z.literal(true) });
export type Ok = z.infer<typeof Ok>;

export const Problem = z.object({
  error: z.string().describe('What is wrong and what to do'),
  code: z.string().optional().describe('The rule that refused'),
  retry_at: time.optional().describe('When trying again could help'),
});
export type Problem = z.infer<typeof Problem>;
