import { ALIASES, CHECKED_LOCALLY, FIELDS, nearestField } from './fields';
import { unknown, type Scalar } from './values';

export type Operator = 'eq' | 'neq' | 'gt' | 'gte' | 'lt' | 'lte' | 'in' | 'notin';
type Condition = Partial<Record<Operator, Scalar | Scalar[]>>;

/** Conditions by field, in the names and units of vast.ai's search body. */
export type OfferFilter = Record<string, Condition>;

const OPERATORS = new Map<string, Operator>([
  ['=', 'eq'],
  ['==', 'eq'],
  ['!=', 'neq'],
  ['>', 'gt'],
  ['>=', 'gte'],
  ['<', 'lt'],
  ['<=', 'lte'],
  ['nin', 'notin'],
  ['not in', 'notin'],
  ...(['eq', 'neq', 'gt', 'gte', 'lt', 'lte', 'in', 'notin'] as const).map((o) => [o, o] as const),
]);

/** Keys of the search body that are not fields of an offer. A filter must not replace them. */
const RESERVED = new Set(['type', 'order', 'limit', 'allocated_storage']);

const WILDCARDS = new Set(['any', '*', '?']);

const TERM =
  /((?:vast\.)?[a-z]\w*)(?:\s*(==|!=|>=|<=|=|>|<)\s*|\s+(not in|notin|nin|in|neq|eq|gte|gt|lte|lt)(?:\s+|(?=\[)))(\[[^\]]*\]|"[^"]*"|[^\s"[\]<>=!]+)(?:\s+|$)/iy;

class FilterError extends Error {}

/** What vast.ai's own client adds to every search. Any term on the field replaces one. */
const defaults = (): [string, Condition][] => [
  ['verified', { eq: true }],
  ['external', { eq: false }],
  ['rentable', { eq: true }],
];

/** Reads vast.ai's filter language, such as `dph<=0.9 gpu_name in [RTX_4090,RTX_5090]`. */
export function parseFilter(text: string): OfferFilter {
  const filter = new Map<string, Condition>();
  const untouched = new Map(defaults());
  const source = text.trim();
  const term = new RegExp(TERM);
  while (term.lastIndex < source.length) {
    const rest = source.slice(term.lastIndex, term.lastIndex + 40);
    const [, name, symbol, word, value] = term.exec(source) ?? [];
    const operator = OPERATORS.get((symbol ?? word ?? '').toLowerCase());
    if (!name || !operator || !value) {
      throw new FilterError(`cannot read "${rest}": write terms such as gpu_ram>=24`);
    }
    const field = fieldNamed(name.toLowerCase());
    untouched.delete(field === 'verification' ? 'verified' : field);
    if (operator === 'eq' && WILDCARDS.has(value.toLowerCase())) filter.delete(field);
    else filter.set(field, narrowed(field, filter.get(field) ?? {}, operator, value));
  }
  return Object.fromEntries([...untouched, ...filter]);
}

/** The part of a filter that goes into a search. */
export const forSearch = (filter: OfferFilter): OfferFilter =>
  Object.fromEntries(Object.entries(filter).filter(([field]) => !CHECKED_LOCALLY.has(field)));

/** Why a filter cannot be read, or null if it can. */
export function filterProblem(text: string): string | null {
  try {
    parseFilter(text);
    return null;
  } catch (error) {
    if (error instanceof FilterError) return error.message;
    throw error;
  }
}

/** A term on a field that does not exist would keep no offer out, so it is refused. */
function fieldNamed(name: string): string {
  const bare = name.replace(/^vast\./, '');
  const field = ALIASES.get(bare) ?? bare;
  if (RESERVED.has(field)) throw new FilterError(`${field} is not a field of an offer`);
  if (bare !== name || FIELDS.has(field)) return field;
  const nearest = nearestField(name);
  const advice = nearest ? `write ${nearest}, or ` : 'write ';
  throw new FilterError(
    `${name} is not a known field: ${advice}vast.${name} if vast.ai has added it`,
  );
}

/** Terms are ANDed, and a search body has room for each operator only once. */
function narrowed(
  field: string,
  condition: Condition,
  operator: Operator,
  text: string,
): Condition {
  const [old, added] = [condition[operator], operand(field, operator, text)];
  if (old === undefined || old === added) return { ...condition, [operator]: added };
  switch (operator) {
    case 'eq':
      throw new FilterError(
        `${field} cannot be both ${String(old)} and ${String(added)}: use "in"`,
      );
    case 'neq':
    case 'notin':
      return { ...condition, notin: [condition.notin ?? [], added].flat() };
    case 'in':
      return { ...condition, in: [old].flat().filter((item) => [added].flat().includes(item)) };
    case 'gt':
    case 'gte':
      return { ...condition, [operator]: Math.max(Number(old), Number(added)) };
    case 'lt':
    case 'lte':
      return { ...condition, [operator]: Math.min(Number(old), Number(added)) };
  }
}

function operand(field: string, operator: Operator, text: string): Scalar | Scalar[] {
  const isList = text.startsWith('[');
  if (operator === 'in' || operator === 'notin') {
    const items = (isList ? text.slice(1, -1) : text).match(/\s*"[^"]*"|[^,]+/g) ?? [];
    return items.filter((item) => item.trim()).map((item) => scalar(field, item.trim(), true));
  }
  if (isList) throw new FilterError(`${field} has a list, which needs "in" or "notin"`);
  if (operator === 'eq' || operator === 'neq') return scalar(field, text, true);
  if (FIELDS.has(field) && !FIELDS.get(field)?.ordered) {
    throw new FilterError(`${field} has no order: use =, !=, "in" or "notin"`);
  }
  const value = scalar(field, text, false);
  if (typeof value === 'number') return value;
  throw new FilterError(`${field} is compared with "${text}", which is not a number`);
}

function scalar(field: string, text: string, isExact: boolean): Scalar {
  const bare = text.replace(/^(["'])(.*)\1$/s, '$2');
  if (/^(null|none)$/i.test(bare)) return null;
  const kind = FIELDS.get(field) ?? unknown;
  const value = kind.read(bare);
  if (value === undefined) throw new FilterError(`${field} takes ${kind.takes}, not "${bare}"`);
  const inexact = isExact && kind.inexact?.(bare);
  if (inexact) throw new FilterError(`${field} ${inexact}: give a range, with >= and <`);
  return value;
}
