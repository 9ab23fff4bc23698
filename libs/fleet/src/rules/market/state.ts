import { z } from 'zod';
import { fact } from '../../events';
import type { Settings } from '../../model/settings';
import { SECOND, spoken, type Instant } from '../../model/time';
import type { MarketState, Senses } from '../../senses/senses';
import { nothingNew, record, rule } from '../decision';
import * as field from '../fields';

export function withMarket(senses: Senses, news: Omit<MarketState, 'since'>, now: Instant): Senses {
  const since = senses.market.status === news.status ? senses.market.since : now;
  const listed = news.status === 'readable' && { listed_at: now };
  return { ...senses, market: { ...news, since, ...listed } };
}

const LISTINGS_MISSED = 10;
/** However often they are asked for, one slow listing may take this long. */
const SLOWEST_LISTING = 30 * SECOND;

/** A provisioner that is down or hangs reports no trouble. */
export function ageMarket(senses: Senses, settings: Settings, now: Instant): Senses {
  const patience = Math.max(
    LISTINGS_MISSED * settings.monitor_interval_s * SECOND,
    SLOWEST_LISTING,
  );
  if (now - (senses.market.listed_at ?? now) <= patience) return senses;
  const problem = `the provisioner has sent no listing for over ${spoken(patience)}`;
  return withMarket(senses, { status: 'unreadable', problem, key_rejected: false }, now);
}

/** Sent in place of a listing. */
export const reportTrouble = rule(
  z.object({
    status: z.enum(['unconfigured', 'unreadable']),
    problem: field.reason,
    key_rejected: z.boolean().default(false),
  }),
  nothingNew,
  (senses, trouble, _, now) => ({
    ...withMarket(senses, trouble, now),
    credit_usd: trouble.key_rejected ? null : senses.credit_usd,
  }),
);

export const reportCredit = rule(
  z.object({ usd: z.number() }),
  ({ launches }, { usd }, { senses }) =>
    launches.last_failure?.fault === 'account' && usd > Math.max(0, senses.credit_usd ?? 0)
      ? record(fact('drover.fleet.topped_up', 'fleet', { actor: 'provisioner' }))
      : nothingNew(),
  (senses, { usd }, _, now) => ({
    ...senses,
    credit_usd: usd,
    no_credit_at: usd > 0 ? senses.no_credit_at : now,
  }),
);
