import { MINUTE, SECOND, type Instant } from '@drover/fleet';
import { badCell, type Cell } from './trace';

export type DateOrder = 'dmy' | 'mdy';

const MONTHS = 'jan feb mar apr may jun jul aug sep oct nov dec'.split(' ');
const WEEKDAY = /^(mon|tue|wed|thu|fri|sat|sun)[a-z]*\.?,?\s+/;
const CLOCK =
  /(?:t|,?\s+(?:at\s+)?)(\d{1,2}):(\d\d)(?::(\d\d(?:[.,]\d+)?))?\s*([ap]m)?\s*(?:z|utc|gmt)?(?:([+-])(\d\d):?(\d\d)?)?$/;
const DATE =
  /^(\d{1,4}|[a-z]{3,9})(?:st|nd|rd|th)?([-/., ]+)(\d{1,2}|[a-z]{3,9})(?:st|nd|rd|th)?[-/., ]+(\d{1,4})$/;
/** Seconds or milliseconds since 1970, for the years 2001 to 2033. */
const EPOCH = /^1\d{9}(\d{3}|\.\d+)?$/;

/** A time as written. `order` is null where the day and the month could be either way round. */
interface Spelling {
  year: number;
  first: number;
  second: number;
  order: DateOrder | null;
  /** From midnight UTC. */
  offset: number;
}

function spell(text: string): Spelling | null {
  const plain = text.toLowerCase().replace(/\s+/g, ' ').replace(WEEKDAY, '');
  if (EPOCH.test(plain)) {
    const offset = Number(plain) * (/^\d{13}$/.test(plain) ? 1 : SECOND);
    return { year: 1970, first: 1, second: 1, order: 'dmy', offset };
  }
  const clock = CLOCK.exec(plain);
  const offset = clock ? sinceMidnight(clock) : 0;
  const [, a = '', separator, b = '', c = ''] = DATE.exec(plain.slice(0, clock?.index)) ?? [];
  const figure = (part: string) => Number(part) || MONTHS.indexOf(part.slice(0, 3)) + 1;
  if (offset === null || !figure(a) || !figure(b)) return null;
  if (/^\d{4}$/.test(a)) return { year: +a, first: figure(b), second: +c, order: 'mdy', offset };
  if (c.length !== 2 && c.length !== 4) return null;

  let order: DateOrder | null = null;
  if (Number.isNaN(+b) || separator === '.') order = 'dmy';
  if (Number.isNaN(+a)) order = 'mdy';
  return {
    year: c.length === 2 ? 2000 + +c : +c,
    first: figure(a),
    second: figure(b),
    order,
    offset,
  };
}

function sinceMidnight(clock: RegExpExecArray): number | null {
  const [, hh = '', mm = '', ss = '0', half, sign, zoneHours = '0', zoneMinutes = '0'] = clock;
  const seconds = Number(ss.replace(',', '.'));
  if (+hh > (half ? 12 : 24) || +mm > 59 || seconds >= 61) return null;
  const hour = half ? (+hh % 12) + (half === 'pm' ? 12 : 0) : +hh;
  const zone = (sign === '-' ? -1 : 1) * (+zoneHours * 60 + +zoneMinutes);
  return (hour * 60 + +mm - zone) * MINUTE + seconds * SECOND;
}

export const isTime = (text: string): boolean => spell(text) !== null;

/**
 * Reads a column of times, to the second. Those without a zone are taken as UTC. A date library
 * would guess at 01/02/2026, which only the rest of the column can settle.
 */
export function readTimes(cells: readonly Cell[], given?: DateOrder): Instant[] {
  let shown = given;
  const spellings = cells.map((cell) => {
    const spelling = spell(cell.text);
    if (!spelling) throw badCell(cell, 'is not a time; write it like 2026-03-31 14:05');
    if (!spelling.order && spelling.first > 12) shown ??= 'dmy';
    if (!spelling.order && spelling.second > 12) shown ??= 'mdy';
    return { cell, spelling };
  });

  return spellings.map(({ cell, spelling: { year, first, second, order, offset } }) => {
    const settled = order ?? shown;
    if (!settled && first !== second) {
      throw badCell(cell, 'could have the day or the month first; give --date-order dmy or mdy');
    }
    const [day, month] = settled === 'mdy' ? [second, first] : [first, second];
    const midnight = new Date(Date.UTC(year, month - 1, day));
    if (midnight.getUTCMonth() !== month - 1) throw badCell(cell, 'is not a date in the calendar');
    return Math.round((midnight.getTime() + offset) / SECOND) * SECOND;
  });
}
