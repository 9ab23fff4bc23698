// What the agent bids.
import type { Offer } from '../model/offer';
import type { Fleet } from '../state/fleet';

/** A bid of exactly the floor loses to the floor's next flicker. */
export const OVER_THE_FLOOR = 1.05;

/** Rounded up, since a bid a hair under the floor makes a stopped rental. */
const above = (floor: number): number => Math.ceil(floor * OVER_THE_FLOOR * 1e4 - 1e-6) / 1e4;

/** The agent's bid for this offer's GPUs, or null if it may not bid or a bid would save nothing. */
export function bidFor({ settings }: Fleet, { min_bid, dph_base }: Offer): number | null {
  if (settings.bids === 'off' || !min_bid) return null;
  const bid = above(min_bid);
  return bid < dph_base ? bid : null;
}
