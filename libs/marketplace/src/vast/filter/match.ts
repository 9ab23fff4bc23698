import { CHECKED_LOCALLY } from './fields';
import type { OfferFilter, Operator } from './parse';
import { driverNumber, rounded } from './values';

type Row = Readonly<Record<string, unknown>>;

/**
 * Whether a row of vast.ai's search reply meets a filter. A field that rows do not carry cannot be
 * checked here, and is left to the marketplace if it was sent there.
 */
export function matchesFilter(filter: OfferFilter, row: Row): boolean {
  return Object.entries(filter).every(([field, condition]) => {
    const value = fieldOf(row, field);
    if (value === undefined && !CHECKED_LOCALLY.has(field)) return true;
    // A machine that does not say where it is may be in the very country that is kept out.
    if (field === 'geolocation' && !value && condition.eq !== null) return false;
    const tests = Object.entries(condition) as [Operator, unknown][];
    return tests.every(([operator, bound]) => holds(value ?? null, operator, bound));
  });
}

/** Some fields are searched in another form than the one in which rows report them. */
function fieldOf(row: Row, field: string): unknown {
  const value = Object.hasOwn(row, field) ? row[field] : undefined;
  switch (field) {
    case 'verified':
      return typeof row.verification === 'string' ? row.verification === 'verified' : value;
    case 'datacenter':
      return row.hosting_type === undefined ? value : row.hosting_type === 1;
    case 'geolocation':
      return typeof value === 'string' ? value.split(',').at(-1)?.trim() : value;
    case 'driver_version':
      return typeof value === 'string' ? driverNumber(value) : value;
    case 'os_version':
      return typeof value === 'string' ? parseFloat(value) : value;
    default:
      return value;
  }
}

function comparable(value: unknown): unknown {
  if (typeof value === 'number') return rounded(value);
  return typeof value === 'string' ? value.toLowerCase().replace(/[\s_]/g, '') : value;
}

// Rows write flags as true, 1, false, 0 or null.
const same = (value: unknown, wanted: unknown): boolean =>
  typeof wanted === 'boolean' ? Boolean(value) === wanted : value === comparable(wanted);

function holds(given: unknown, operator: Operator, bound: unknown): boolean {
  const value = comparable(given);
  if (operator === 'eq' || operator === 'neq') return same(value, bound) === (operator === 'eq');
  if (operator === 'in' || operator === 'notin') {
    return [bound].flat().some((item) => same(value, item)) === (operator === 'in');
  }
  if (typeof value !== 'number' || typeof bound !== 'number') return false;
  return { gt: value > bound, gte: value >= bound, lt: value < bound, lte: value <= bound }[
    operator
  ];
}
