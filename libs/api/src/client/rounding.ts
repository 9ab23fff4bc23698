import { sum, type Bill } from '@drover/fleet';
import type { Costs } from '../shapes/money';

/** Rounds each down, and then as many up as the total needs: those that lost most. */
export function apportion(parts: number[], total: number, digits: number): number[] {
  const unit = 10 ** digits;
  const floors = parts.map((part) => Math.floor(Math.max(0, part) * unit));
  const raised = new Set(
    parts
      .map((part, index) => ({ index, lost: part * unit - (floors[index] ?? 0) }))
      .sort((a, b) => b.lost - a.lost)
      .slice(0, Math.max(0, Math.round(total * unit) - sum(floors)))
      .map(({ index }) => index),
  );
  return floors.map((floor, index) => (floor + Number(raised.has(index))) / unit);
}

const rounded = (amount: number, digits: number) =>
  Math.round(amount * 10 ** digits) / 10 ** digits;

function split<Parts extends Record<string, number>>(parts: Parts, total: number, digits: number) {
  const shares = apportion(Object.values(parts), total, digits);
  return Object.fromEntries(Object.keys(parts).map((key, at) => [key, shares[at]])) as Parts;
}

/** A bill to show, whose parts still add up to its total. */
export const billInCents = ({ total, by_state, by_item }: Bill): Bill => ({
  total: rounded(total, 2),
  by_state: split(by_state, total, 2),
  by_item: split(by_item, total, 2),
});

/** Costs to show, in which every table still adds up to the total, and each row's states to it. */
export function roundedCosts(costs: Costs, digits = 2): Costs {
  const total = costs.total_usd;
  const column = <Row extends { usd: number }>(rows: Row[]) => {
    const amounts = rows.map(({ usd }) => usd);
    const shares = apportion(amounts, total, digits);
    return rows.map((row, index) => ({ ...row, usd: shares[index] ?? 0 }));
  };
  return {
    ...costs,
    total_usd: rounded(total, digits),
    by_instance: column(costs.by_instance).map((row) => ({
      ...row,
      by_state: split(row.by_state, row.usd, digits),
    })),
    by_machine: column(costs.by_machine),
    by_day: column(costs.by_day),
    by_month: column(costs.by_month),
    by_kind: column(costs.by_kind),
    by_state: split(costs.by_state, total, digits),
    by_item: split(costs.by_item, total, digits),
  };
}
