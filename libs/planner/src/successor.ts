// Which offer takes a worker's place in a roll-out.
import { bidFor, budgetProblem, isBid, rateOf, type Instance, type Offer } from '@drover/fleet';
import { offerEstimate } from './choose/offers';
import { pricedOut, rentable } from './observe/observe';
import type { Situation } from './observe/situation';

/** Machines of one model differ by about this much. */
const AS_FAST = 0.9;

/** The cheapest proofs among the offers that are as fast, if any is. A bid succeeds a bid. */
export function successorOf(
  old: Instance,
  situation: Situation,
  offers: readonly Offer[],
): { offer_id: number; bid?: number } | { problem: string } {
  const { fleet, now } = situation;
  const needed = AS_FAST * rateOf(fleet, old);
  const allowed = rentable(situation, offers).map((offer) => {
    const bid = (isBid(old) ? bidFor(fleet, offer) : null) ?? undefined;
    const refused = bid === undefined ? budgetProblem(fleet, offer, now) : null;
    return { offer_id: offer.id, bid, refused, ...offerEstimate(fleet, offer, now) };
  });
  const [best] = allowed
    .filter(({ refused, unfit }) => !refused && unfit === null)
    .sort((a, b) => Number(b.rate >= needed) - Number(a.rate >= needed) || a.score - b.score);
  if (best) return { offer_id: best.offer_id, bid: best.bid };
  const problem = pricedOut(situation, offers) ?? allowed[0]?.refused?.refusal.message;
  return { problem: problem ?? 'No offer suits. Check offer_filter and the bans.' };
}
