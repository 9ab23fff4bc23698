import { plural, usd } from '@drover/fleet';

/** Less than this is rounding error, in proofs, rates and dollars alike. */
export const EPSILON = 1e-6;

export function sumOf<T>(items: readonly T[], value: (item: T) => number): number {
  let total = 0;
  for (const item of items) total += value(item);
  return total;
}

export const clamp = (value: number, low: number, high: number): number =>
  Math.min(high, Math.max(low, value));

export const counted = (count: number, noun: string): string => plural(Math.round(count), noun);

export const perHour = (rate: number): string => `${Math.round(rate)} proofs/h`;

export const dollars = (amount: number): string => usd(amount, amount > 0 && amount < 0.1 ? 4 : 2);

export const percent = (share: number): string => `${Math.round(share * 100)}%`;
