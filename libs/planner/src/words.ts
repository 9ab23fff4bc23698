import { HOUR, MINUTE, SECOND } from './units';

export function duration(span: number): string {
  if (span < 2 * MINUTE) return `${Math.round(span / SECOND)} s`;
  return span < 2 * HOUR ? `${Math.round(span / MINUTE)} min` : `${+(span / HOUR).toFixed(1)} h`;
}

export const counted = (count: number, noun: string): string =>
  `${Math.round(count)} ${noun}${Math.round(count) === 1 ? '' : 's'}`;

export const perHour = (rate: number): string => `${Math.round(rate)} proofs/h`;

export const dollars = (amount: number): string =>
  `$${amount.toFixed(amount > 0 && amount < 0.1 ? 4 : 2)}`;

export const percent = (share: number): string => `${Math.round(share * 100)}%`;
