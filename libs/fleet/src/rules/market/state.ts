import { z } from 'zod';
import { newEvent } from '../../events';
import type { Settings } from '../../settings';
import { SECOND, spoken, type Instant } from '../../model/time';
import type { MarketState, Observed } from '../../observed/observed';
import { nothingNew, record, rule } from '../decision';
import * as field from '../fields';

export function withMarket(
  observed: Observed,
  news: Omit<MarketState, 'since'>,
  now: Instant,
): Observed {
  const since = observed.market.status === news.status ? observed.market.since : now;
  const listed = news.status === 'readable' && { listed_at: now };
  return { ...observed, market: { ...news, since, ...listed } };
}

const LISTINGS_MISSED = 10;
/** However often they are asked for, one slow listing may take this long. */
const SLOWEST_LISTING = 30 * SECOND;

/** A provisioner that is down or hangs reports no trouble. */
export function ageMarket(observed: Observed, settings: Settings, now: Instant): Observed {
  const patience = Math.max(
    LISTINGS_MISSED * settings.monitor_interval_s * SECOND,
    SLOWEST_LISTING,
  );
  if (now - (observed.market.listed_at ?? now) <= patience) return observed;
  const problem = `the provisioner has sent no listing for over ${spoken(patience)}`;
  return withMarket(observed, { status: 'unreadable', problem, key_rejected: false }, now);
}

/** Sent in place of a listing. */
export const reportTrouble = rule(
  z.object({
    status: z.enum(['unconfigured', 'unreadable']),
    problem: field.reason,
    key_rejected: z.boolean().default(false),
  }),
  nothingNew,
  (observed, trouble, _, now) => ({
    ...withMarket(observed, trouble, now),
    credit_usd: trouble.key_rejected ? null : observed.credit_usd,
  }),
);

export const reportCredit = rule(
  z.object({ usd: z.number() }),
  ({ launches }, { usd }, { observed }) =>
    launches.last_failure?.fault === 'account' && usd > Math.max(0, observed.credit_usd ?? 0)
      ? record(newEvent('drover.fleet.topped_up', 'fleet', { actor: 'provisioner' }))
      : nothingNew(),
  (observed, { usd }, _, now) => ({
    ...observed,
    credit_usd: usd,
    no_credit_at: usd > 0 ? observed.no_credit_at : now,
  }),
);
