// What is wrong with an input, in the same words for the API, the command line and the dashboard.
import type { z } from 'zod';

const PROBLEMS_NAMED = 5;
const LONGEST_PROBLEM = 300;

const KINDS: Partial<Record<string, string>> = {
  number: 'a number',
  int: 'a whole number',
  string: 'text',
  boolean: 'true or false',
  array: 'a list',
  object: 'an object',
  record: 'an object',
};

const FORMATS: Partial<Record<string, string>> = {
  datetime: 'a time such as 2030-01-31T12:00:00Z',
  date: 'a date such as 2030-01-31',
  url: 'a URL',
  uuid: 'a uuid',
};

const COUNTED: Partial<Record<string, string>> = { string: 'character', array: 'item' };

function bounded(relation: string, bound: number | bigint, origin: string): string {
  const [figure, noun] = [bound.toLocaleString('en-US'), COUNTED[origin]];
  if (!noun) return `must be ${relation} ${figure}`;
  return `must have ${relation} ${figure} ${noun}${figure === '1' ? '' : 's'}`;
}

const either = (values: readonly unknown[]) =>
  new Intl.ListFormat('en-GB', { type: 'disjunction' }).format(values.map(String));

/** Says what the field takes. A message that its schema gives comes first. */
function inWords(issue: z.core.$ZodRawIssue): string {
  if (issue.input === undefined) return 'is required';
  switch (issue.code) {
    case 'invalid_type':
      return `must be ${KINDS[issue.expected] ?? issue.expected}`;
    case 'too_small':
      if (issue.input === '') return 'must not be empty';
      return bounded(issue.inclusive ? 'at least' : 'above', issue.minimum, issue.origin);
    case 'too_big':
      return bounded(issue.inclusive ? 'at most' : 'below', issue.maximum, issue.origin);
    case 'invalid_value':
      return `must be ${either(issue.values)}`;
    case 'invalid_format':
      return `must be ${FORMATS[issue.format] ?? `of the form ${issue.pattern ?? issue.format}`}`;
    case 'not_multiple_of':
      return `must be a multiple of ${issue.divisor}`;
    case 'unrecognized_keys':
      return `There is no field ${either(issue.keys.slice(0, PROBLEMS_NAMED))}`;
    case 'invalid_union':
    case 'invalid_key':
    case 'invalid_element':
    case 'custom':
      return 'is not in a form that Drover takes';
  }
}

/** The value as the schema reads it, or its first problems, each as "field: what it takes". */
export function checkInput<Schema extends z.ZodType>(
  schema: Schema,
  value: unknown,
): { data: z.output<Schema>; problem: null } | { problem: string } {
  const parsed = schema.safeParse(value, { error: inWords });
  if (parsed.success) return { data: parsed.data, problem: null };
  const problems = parsed.error.issues
    .slice(0, PROBLEMS_NAMED)
    .map(({ path, message }) => (path.length > 0 ? `${path.join('.')}: ${message}` : message));
  return { problem: problems.map((problem) => problem.slice(0, LONGEST_PROBLEM)).join('; ') };
}

/** A problem with no field before it, to stand by itself. */
export const asSentence = (problem: string): string =>
  `${problem.replace(/^(must|is) /, 'It $1 ').replace(/\.$/, '')}.`;
