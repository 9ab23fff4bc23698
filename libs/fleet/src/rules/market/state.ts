import { z } from 'zod';
import type { Instant } from '../../model/time';
import type { MarketState, Senses } from '../../senses/senses';
import { nothingNew, rule } from '../decision';
import * as field from '../fields';

export function withMarket(senses: Senses, news: Omit<MarketState, 'since'>, now: Instant): Senses {
  const since = senses.market.status === news.status ? senses.market.since : now;
  return { ...senses, market: { ...news, since } };
}

/** Sent in place of a listing. */
export const reportTrouble = rule(
  z.object({
    status: z.enum(['unconfigured', 'unreadable']),
    problem: field.reason,
    key_rejected: z.boolean().default(false),
  }),
  nothingNew,
  (senses, trouble, _, now) => withMarket(senses, trouble, now),
);

export const reportCredit = rule(z.object({ usd: z.number() }), nothingNew, (senses, { usd }) => ({
  ...senses,
  credit_usd: usd,
}));
