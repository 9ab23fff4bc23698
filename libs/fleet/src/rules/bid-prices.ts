// What a bid may be, what it costs, and what the agent bids.
import { refuse, type Refused } from '../decision';
import { dphWithBid, type Offer } from '../model/offer';
import type { Rental } from '../model/rental';
import { MINUTE, type Instant } from '../model/time';
import type { Fleet } from '../state/fleet';
import { isChangingBid, isOutbid, type Instance } from '../state/instance';
import type { Hardware } from '../state/track-record';

/** What vast.ai takes, in dollars an hour. */
export const LEAST_BID = 0.001;
export const MOST_BID = { create: 128, change: 32 };

/** A bid of exactly the floor loses to the floor's next flicker. */
export const OVER_THE_FLOOR = 1.05;

/** The marketplace rounds, and divides a bid among the GPUs. */
const TOLERANCE = 0.01;
const isNear = (one: number, other: number): boolean => Math.abs(one / other - 1) <= TOLERANCE;

/** A bid a hair under the floor makes a stopped rental. */
const roundedUp = (price: number): number => Math.ceil(price * 1e4 - 1e-6) / 1e4;

/** Why vast.ai would not take this bid, or would not run it, or null. */
export function bidProblem(bid: number, most: number, floor?: number | null): Refused | null {
  if (bid < LEAST_BID || bid > most) {
    const least = floor ? ` The floor (min_bid) is $${roundedUp(floor)}.` : '';
    const range = `from $${LEAST_BID} to $${most} an hour`;
    return refuse('invalid', `bid must be ${range}, and is ${bid}.${least}`);
  }
  if (!floor || bid >= floor) return null;
  const message = `A bid of $${bid} an hour is under the floor (min_bid) of $${roundedUp(floor)}.`;
  return refuse('bid_too_low', message);
}

/** Why the agent may not bid this much for these GPUs, or null. */
export function agentBidProblem({ settings }: Fleet, bid: number, offer?: Offer): Refused | null {
  if (settings.bids === 'off') return refuse('bids_off', 'The agent bids only with bids=auto.');
  if (!offer) return refuse('bid_too_high', 'The on-demand price of this rental is not on record.');
  if (bid < offer.dph_base) return null;
  const onDemand = `$${roundedUp(offer.dph_base)} on demand`;
  return refuse('bid_too_high', `A bid of $${bid} an hour saves nothing against ${onDemand}.`);
}

/** A rental's whole hourly price with this bid. */
export const dphAtBid = ({ launch, rental }: Instance, bid: number): number =>
  launch ? dphWithBid(launch.offer, bid) : bid + (rental?.disk_dph ?? 0);

/** A row can show a bid for so long after it was replaced. */
const ROWS_LAG = 15 * MINUTE;

/** The bid of a rental that has no record yet, if it is one. */
export const bidOf = ({ is_bid, dph_base }: Partial<Rental>): { bid?: number } =>
  is_bid && dph_base ? { bid: dph_base } : {};

/**
 * What a row adds to the record of a bid. A lower rate is not taken for a lower bid, since no
 * rental pays more than the on-demand price.
 */
export function bidNews(instance: Instance, seen: Rental, now: Instant) {
  const { bid = 0 } = bidOf(seen);
  const isSettled = !isChangingBid(instance) && now - (instance.rebid_at ?? 0) >= ROWS_LAG;
  const isHigher = bid > (instance.bid ?? 0) * (1 + TOLERANCE);
  const { min_bid } = seen;
  const hasMoved = min_bid && !isNear(min_bid, instance.min_bid ?? 0);
  return {
    ...(isSettled && isHigher && { bid }),
    ...(isOutbid(instance) && hasMoved && { min_bid }),
  };
}

/** On GPUs that this fleet holds or has just held, vast.ai shows the fleet's own bid as the floor. */
export function isEcho(
  { machines }: Fleet,
  { machine_id, num_gpus }: Hardware & { machine_id: number | null },
  floor: number,
): boolean {
  const bids = machines.get(String(machine_id))?.bids ?? [];
  return bids.some((each) => isNear(floor, each * (num_gpus ?? 1)));
}

/** The agent's bid for this offer's GPUs, or null if it may not bid or a bid would save nothing. */
export function bidFor(fleet: Fleet, offer: Offer): number | null {
  const { min_bid, dph_base } = offer;
  if (fleet.settings.bids === 'off' || !min_bid) return null;
  const margin = isEcho(fleet, offer, min_bid) ? 1 : OVER_THE_FLOOR;
  const bid = Math.max(LEAST_BID, roundedUp(min_bid * margin));
  return bid < dph_base && bid <= MOST_BID.create ? bid : null;
}

/** Why the agent may not raise this instance's bid to that, or null. The budget is another matter. */
export function raiseProblem(fleet: Fleet, instance: Instance, bid: number): Refused | null {
  const { launch, listed, outbid_at, rebid_at = 0, min_bid, bid: held = Infinity } = instance;
  if (!isOutbid(instance) || !listed) {
    return refuse('wrong_state', 'The agent raises only a bid that vast.ai lists as outbid.');
  }
  if (isChangingBid(instance) || rebid_at >= (outbid_at ?? 0)) {
    return refuse('wrong_state', 'Its bid has been changed once since it was outbid.');
  }
  if (bid <= held) return refuse('bid_too_low', `$${bid} an hour is no more than its bid.`);
  const agreed = (launch?.actor === 'operator' ? launch.max_dph : undefined) ?? Infinity;
  if (dphAtBid(instance, bid) > agreed) {
    return refuse('price_rose', `An operator agreed to no more than $${agreed} an hour for it.`);
  }
  return agentBidProblem(fleet, bid, launch?.offer) ?? bidProblem(bid, MOST_BID.change, min_bid);
}

/**
 * The agent's new bid for an outbid rental, or null if it may not raise it or no raise would help.
 * A floor that is not above its bid means that someone has the GPUs on demand.
 */
export function raiseFor(fleet: Fleet, instance: Instance): number | null {
  const { min_bid } = instance;
  if (!min_bid || min_bid <= (instance.bid ?? Infinity)) return null;
  if (isEcho(fleet, instance, min_bid)) return null;
  const bid = roundedUp(min_bid * OVER_THE_FLOOR);
  return raiseProblem(fleet, instance, bid) ? null : bid;
}
