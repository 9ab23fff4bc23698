import { driverNumber, type OfferFilter, type Operator } from './parse';

type Row = Readonly<Record<string, unknown>>;

/**
 * Whether a row of vast.ai's search reply meets a filter. A field that rows do not carry cannot be
 * checked here, and is left to the marketplace.
 */
export function matchesFilter(filter: OfferFilter, row: Row): boolean {
  return Object.entries(filter).every(([field, condition]) => {
    const value = fieldOf(row, field);
    const tests = Object.entries(condition) as [Operator, unknown][];
    return value === undefined || tests.every(([operator, bound]) => holds(value, operator, bound));
  });
}

/** Some fields are searched in another form than the one in which rows report them. */
function fieldOf(row: Row, field: string): unknown {
  const value = Object.hasOwn(row, field) ? row[field] : undefined;
  switch (field) {
    case 'verified':
      return typeof row.verification === 'string' ? row.verification === 'verified' : value;
    case 'geolocation':
      return typeof value === 'string' ? value.split(',').at(-1)?.trim() : value;
    case 'driver_version':
      return typeof value === 'string' ? driverNumber(value) : value;
    default:
      return value;
  }
}

// Rows write flags as true, 1, false, 0 or null.
const same = (value: unknown, wanted: unknown): boolean =>
  typeof wanted === 'boolean' ? Boolean(value) === wanted : value === wanted;

function holds(value: unknown, operator: Operator, bound: unknown): boolean {
  if (operator === 'eq' || operator === 'neq') return same(value, bound) === (operator === 'eq');
  if (operator === 'in' || operator === 'notin') {
    return [bound].flat().some((item) => same(value, item)) === (operator === 'in');
  }
  if (typeof value !== 'number' || typeof bound !== 'number') return false;
  return { gt: value > bound, gte: value >= bound, lt: value < bound, lte: value <= bound }[
    operator
  ];
}
