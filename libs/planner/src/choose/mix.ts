// Which work may go on bids.
import { formatSpan } from '@drover/fleet';
import type { Outlook } from '../forecast/outlook';
import { dollars, EPSILON } from '../numbers';
import { capacity, type PlannerInstance } from '../observe/observation';
import type { Sizing } from '../size/size';
import type { Candidate } from './offers';

/** So many bids may boot at once, and so many more for each boot's time that bids have been held. */
const FIRST_BIDS = 3;
const BIDS_PER_BOOT_HELD = 10;

/** How many more bids may be made now. A hopeless market must show itself on a few. */
export function bidsLeft({ budget, odds, boot, booting, outbid }: Outlook): number {
  const untried = booting.concat(outbid).filter(({ bid }) => bid && !bid.booted).length;
  const trusted = FIRST_BIDS + (BIDS_PER_BOOT_HELD * odds.evidence) / boot;
  return Math.min(budget.bids, Math.floor(trusted) - untried);
}

/** Whether bids would have to stand in for this worker in what must always be ready. */
export const holdsTheFloor = (
  worker: PlannerInstance,
  fleet: readonly PlannerInstance[],
  { standing }: Sizing,
): boolean =>
  standing > 0 &&
  !worker.bid &&
  capacity(fleet.filter((other) => other !== worker && !other.bid)) < standing - EPSILON;

/** A sentence on what the best bid and the best on-demand offer should cost, if there are both. */
export function compareKinds(ranked: readonly Candidate[], { odds }: Outlook): string[] {
  const bid = ranked.find((one) => one.bid !== undefined);
  const sure = ranked.find((one) => one.bid === undefined);
  if (!bid || !sure) return [];
  const price = ({ figures }: Candidate) => dollars(figures.usd_per_proof);
  const basis =
    odds.evidence > 0 ? `going by ${formatSpan(odds.evidence)} of recent bids` : 'as assumed';
  const isTrial = ranked[0] === bid && bid.figures.usd_per_proof > sure.figures.usd_per_proof;
  return [
    `With its boot, a proof should cost ${price(bid)} on a bid and ${price(sure)} on demand: ${basis}, ` +
      `a bid is lost after ${formatSpan(odds.held_for)} and resumes ${formatSpan(odds.outbid_for)} later.`,
    ...(isTrial ? ['That may have been bad luck, so bids are worth a trial.'] : []),
  ];
}
