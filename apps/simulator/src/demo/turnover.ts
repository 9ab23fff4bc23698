import { HOUR, type Instant } from '@drover/fleet';
import type { Market } from '../market/market';

/** In simulated time. */
export const TURNOVER_GAP = 3 * HOUR;

/**
 * The longest-listed machine that is free leaves, and a new one comes. Drover avoids a machine that
 * failed for a real day, so a long demo would otherwise run out of them.
 */
export function turnOver(market: Market, now: Instant): void {
  const [oldest] = market.onOffer(now);
  if (!oldest) return;
  market.machines.delete(oldest);
  market.addRandomMachine();
}
