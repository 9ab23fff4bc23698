// Whether the marketplace can be read.
import { z } from 'zod';
import { nothingNew, rule } from '../decision';
import * as field from '../model/fields';
import { MINUTE, SECOND, formatSpan, type Instant } from '../model/time';
import type { MarketState, Observed } from '../observed';
import type { Settings } from '../settings';
import { mayBeBilling } from '../state/instance';
import { problem, type AlertCheck } from './alerts';

export function withMarket(
  observed: Observed,
  news: Omit<MarketState, 'since'>,
  now: Instant,
): Observed {
  const { market } = observed;
  const since = market.status === news.status ? market.since : now;
  const unread_ms = market.status === 'unreadable' ? now - market.since : market.unread_ms;
  const listed = news.status === 'readable' && { listed_at: now, unread_ms };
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
  const problem = `the provisioner has sent no listing for over ${formatSpan(patience)}`;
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

export const keyRejected: AlertCheck = (_, { observed: { market } }) => {
  if (market.status === 'unknown') return 'unknown';
  if (market.key_rejected) {
    return problem('vast.ai rejects the API key, so nothing can be destroyed. Check VAST_API_KEY.');
  }
  return market.status === 'unreadable' ? 'unknown' : false;
};

export const marketUnreadable: AlertCheck = (fleet, { observed: { market }, now }) => {
  if (market.status === 'readable' || market.key_rejected) return false;
  if (market.status === 'unconfigured' && !fleet.instances.some(mayBeBilling)) return false;
  // One failed listing is no reason for an alert.
  const lasting = now - market.since >= 2 * fleet.settings.monitor_interval_s * SECOND;
  if (!lasting || (market.status === 'unknown' && now - market.since < MINUTE)) return 'unknown';
  return problem(
    `The marketplace cannot be read (${market.problem ?? 'the provisioner has not reported'}), ` +
      'so the agent neither launches nor stops.',
  );
};
