import { DAY, SECOND, type Charge, type Instant } from '@drover/fleet';
import type { Call } from './connection';
import { identifier, isRow, real, text } from './row';

const PAGE_SIZE = 500;

/** A range that begins after midnight misses that day. Oldest first, so that new rows shift no page. */
export function chargesCall(day: Instant, token: string | null): Call {
  const range = { gte: day / SECOND, lte: (day + DAY) / SECOND - 1 };
  const query = new URLSearchParams({
    select_filters: JSON.stringify({ day: range, type: { in: ['instance'] } }),
    latest_first: 'false',
    limit: String(PAGE_SIZE),
    ...(token !== null && { after_token: token }),
  });
  return { method: 'GET', path: `/api/v0/charges/?${query.toString()}` };
}

/** One charge for each rental. One with a row that cannot be read is left out, and so unknown. */
export function chargesIn(rows: readonly unknown[]): Charge[] {
  const charges = new Map<number, Charge>();
  for (const row of rows.filter(isRow)) {
    const vast_id = identifier(/^instance-(\d+)$/.exec(text(row.source) ?? '')?.[1]);
    if (vast_id === null) continue;
    const earlier = charges.get(vast_id);
    const label = (isRow(row.metadata) ? text(row.metadata.label) : null) ?? earlier?.label ?? null;
    charges.set(vast_id, {
      vast_id,
      label,
      usd: (earlier?.usd ?? 0) + (real.charge(row.amount) ?? NaN),
    });
  }
  return [...charges.values()].filter(({ usd }) => !Number.isNaN(usd));
}
