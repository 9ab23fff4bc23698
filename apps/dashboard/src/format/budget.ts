import type { Overview } from '@drover/api';
import { dph, usd } from './figures';

type Budget = Overview['budget'];

/** The most that the fleet may cost an hour, under the tightest cap. */
export const allowedDph = ({ max_dph, total_dph, dph_left }: Budget): number =>
  Math.min(max_dph, Math.max(0, total_dph + dph_left));

/** What remains under the caps on a day and on a month, as facts for a dialog. */
export function moneyLeft(budget: Budget): Record<string, string> {
  const left = (name: string, cap: number | null, spent: number) =>
    cap !== null && { [name]: `${usd(Math.max(0, cap - spent))} of ${usd(cap)}` };
  return {
    ...left('Left today', budget.max_daily_usd, budget.spent_today_usd),
    ...left('Left this month', budget.max_monthly_usd, budget.spent_month_usd),
  };
}

/** "the daily budget of $20.00" */
export function tightestCap({ tightest, max_dph, max_daily_usd, max_monthly_usd }: Budget): string {
  if (tightest === 'max_daily_usd') return `the daily budget of ${usd(max_daily_usd)}`;
  if (tightest === 'max_monthly_usd') return `the monthly budget of ${usd(max_monthly_usd)}`;
  return `the budget of ${dph(max_dph)}`;
}
