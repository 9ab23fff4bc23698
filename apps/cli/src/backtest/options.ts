import { InvalidArgumentError } from 'commander';

const MINUTES_IN = { s: 1 / 60, m: 1, min: 1, h: 60, d: 1440 };

export const numberIn =
  (least: number, most: number, whole = false) =>
  (text: string): number => {
    const value = text.trim() === '' ? NaN : Number(text);
    if (value >= least && value <= most && (!whole || Number.isInteger(value))) return value;
    throw new InvalidArgumentError(
      `Give a ${whole ? 'whole ' : ''}number from ${least} to ${most}.`,
    );
  };

/** "90m" or "1.5h", in whole minutes. */
export const minutesIn =
  (least: number, mostDays: number) =>
  (text: string): number => {
    const [, amount, unit] = /^(\d+(?:\.\d+)?) ?(s|min|m|h|d)$/.exec(text) ?? [];
    const exact = unit ? Number(amount) * MINUTES_IN[unit as keyof typeof MINUTES_IN] : NaN;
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
