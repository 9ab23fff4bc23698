import { isMap } from 'immutable';

/** How fields that hold instants are named. One that is named otherwise must be added. */
const INSTANTS = /(^|_)(at|since|until)$|^(billed_from|last_seen|by_agent|delisted)$/;

/** The same data as a clock that is `by` milliseconds ahead would have recorded it. */
export const shiftTimes = <T>(data: T, by: number): T =>
  by === 0 ? data : (shift(data, by, false) as T);

function shift(value: unknown, by: number, isInstant: boolean): unknown {
  // Zero stands for never.
  if (typeof value === 'number') return isInstant && value !== 0 ? value + by : value;
  const each = (item: unknown) => shift(item, by, isInstant);
  if (Array.isArray(value)) return value.map(each);
  if (isMap(value)) return value.map(each);
  if (typeof value !== 'object' || value === null || Symbol.iterator in value) return value;
  return Object.fromEntries(
    Object.entries(value).map(([key, field]) => [key, shift(field, by, INSTANTS.test(key))]),
  );
}
