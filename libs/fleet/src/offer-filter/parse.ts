import { ALIASES, FIELDS, nearestField } from './fields';

type Scalar = string | number | boolean | null;
export type Operator = 'eq' | 'neq' | 'gt' | 'gte' | 'lt' | 'lte' | 'in' | 'notin';
export type Condition = Partial<Record<Operator, Scalar | Scalar[]>>;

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

const UNITS = new Map([
  ['cpu_ram', 1000],
  ['gpu_ram', 1000],
  ['gpu_total_ram', 1000],
  ['duration', 86_400],
]);

/** Keys of the search body that are not fields of an offer. A filter must not replace them. */
const RESERVED = new Set(['type', 'order', 'limit', 'allocated_storage']);

const WILDCARDS = new Set(['any', '*', '?']);
const WORDS = new Map<string, Scalar>([
  ['true', true],
  ['false', false],
  ['null', null],
  ['none', null],
]);

const TERM =
  /((?:vast\.)?[a-z]\w*)(?:\s*(==|!=|>=|<=|=|>|<)\s*|\s+(not in|notin|nin|in|neq|eq|gte|gt|lte|lt)(?:\s+|(?=\[)))(\[[^\]]*\]|"[^"]*"|[^\s"[\]<>=!]+)(?:\s+|$)/iy;

class FilterError extends Error {}

/** What vast.ai's own clients add to every search. Any term on the field replaces one. */
const defaults = (): [string, Condition][] => [
  ['verified', { eq: true }],
  ['external', { eq: false }],
  ['rentable', { eq: true }],
  ['rented', { eq: false }],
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
    untouched.delete(field);
    if (operator === 'eq' && WILDCARDS.has(value.toLowerCase())) filter.delete(field);
    else filter.set(field, narrowed(field, filter.get(field) ?? {}, operator, value));
  }
  return Object.fromEntries([...untouched, ...filter]);
}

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
  if (bare !== name || FIELDS.includes(field)) return field;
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
    const items = isList ? (text.slice(1, -1).match(/\s*"[^"]*"|[^,]+/g) ?? []) : [text];
    return items.filter((item) => item.trim()).map((item) => scalar(field, item.trim()));
  }
  if (isList) throw new FilterError(`${field} has a list, which needs "in" or "notin"`);
  const value = scalar(field, text);
  if (operator !== 'eq' && operator !== 'neq' && typeof value !== 'number') {
    throw new FilterError(`${field} is compared with "${text}", which is not a number`);
  }
  return value;
}

function scalar(field: string, text: string): Scalar {
  const bare = text.replace(/^"(.*)"$/s, '$1');
  const word = WORDS.get(bare.toLowerCase());
  if (word !== undefined) return word;
  if (field === 'driver_version' && /^\d{1,4}(\.\d{1,3}){0,2}$/.test(bare))
    return driverNumber(bare);
  if (!/^-?(\d{1,15}(\.\d*)?|\.\d+)$/.test(bare)) return bare.replaceAll('_', ' ');
  // In floating point 16.1 × 1000 is a little over 16100, which would shut out an exact match.
  return Number((Number(bare) * (UNITS.get(field) ?? 1)).toPrecision(15));
}

/** 535.86.05 is 535086005, so that versions compare as numbers. */
export function driverNumber(version: string): number {
  const [major = 0, minor = 0, patch = 0] = version.split('.').map(Number);
  return major * 1e6 + minor * 1e3 + patch;
}
