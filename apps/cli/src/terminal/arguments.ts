import { SECONDS_IN } from '@drover/api';
import { InvalidArgumentError } from 'commander';
import { z } from 'zod';

/** Ids are often copied with the # that the thread writes before them. */
export function wholeNumber(text: string): number {
  const value = /^#?\d+$/.test(text) ? Number(text.replace('#', '')) : NaN;
  if (Number.isSafeInteger(value)) return value;
  throw new InvalidArgumentError('Give a whole number.');
}

export const rentalId = (text: string): number => wholeNumber(text.replace(/^C\./i, ''));

export const wholeNumbers = (text: string, earlier: number[] = []): number[] => [
  ...earlier,
  wholeNumber(text),
];

export function positiveNumber(text: string): number {
  if (/^\d*\.?\d+$/.test(text) && Number(text) > 0) return Number(text);
  throw new InvalidArgumentError('Give a number above zero, such as 2.5.');
}

/** "90s", "45m" or "1.5h" in seconds. Undefined for any other text. */
export function secondsIn(text: string): number | undefined {
  const [, figure, unit] = /^(\d*\.?\d+) ?([smhd])$/.exec(text) ?? [];
  return unit ? Number(figure) * SECONDS_IN[unit as keyof typeof SECONDS_IN] : undefined;
}

export function duration(text: string): number {
  const seconds = secondsIn(text);
  if (seconds) return seconds;
  throw new InvalidArgumentError('Give a time with its unit, such as 90s, 45m, 2h or 1d.');
}

const DATE_OR_TIME = /^(\d{4}-\d\d-\d\d)(T\d\d:\d\d(:\d\d(\.\d+)?)?(Z|[+-]\d\d:\d\d))?$/;

/** `Date` would take February the 30th for a day in March. */
const isDateOrTime = (text: string): boolean =>
  z.iso.date().safeParse(DATE_OR_TIME.exec(text)?.[1]).success;

/** A time, a date in UTC, or so long ago, as RFC 3339. */
export function pastTime(text: string): string {
  const ago = secondsIn(text);
  const at = new Date(ago === undefined ? text : Date.now() - ago * 1000);
  if ((ago !== undefined || isDateOrTime(text)) && at.getTime() >= 0) return at.toISOString();
  throw new InvalidArgumentError('Give a time such as 2030-01-31T12:00Z, or an age such as 2h.');
}

export const UUID = [
  '<uuid>',
  "an instance's uuid or its start, its label, or its rental's id",
] as const;
export const REASON = ['--reason <text>', 'why, for the record'] as const;

export interface ReasonOption {
  reason?: string;
}

export const numberIn =
  (least: number, most: number, isWhole = false) =>
  (text: string): number => {
    const value = text.trim() === '' ? NaN : Number(text);
    if (value >= least && value <= most && (!isWhole || Number.isInteger(value))) return value;
    throw new InvalidArgumentError(
      `Give a ${isWhole ? 'whole ' : ''}number from ${least} to ${most}.`,
    );
  };

/** "90m" or "1.5h", in whole minutes. */
export const minutesIn =
  (least: number, mostDays: number) =>
  (text: string): number => {
    const exact = (secondsIn(text.replace(/min$/, 'm')) ?? NaN) / 60;
    const minutes = Math.round(exact);
    if (Math.abs(exact - minutes) < 1e-9 && minutes >= least && minutes <= mostDays * 1440) {
      return minutes;
    }
    throw new InvalidArgumentError(
      `Give whole minutes from ${least}m to ${mostDays}d, with a unit, like 90m or 2h.`,
    );
  };

/** "15%" or "0.15". */
export function share(text: string): number {
  const value = text.endsWith('%') ? Number(text.slice(0, -1)) / 100 : Number(text);
  if (value >= 0 && value <= 0.9) return value;
  throw new InvalidArgumentError('Give a share from 0% to 90%, like 15% or 0.15.');
}
