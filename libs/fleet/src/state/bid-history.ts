// How the fleet's bids have fared, which is all that tells how the next one will.
import { DAY, HOUR, type Instant } from '../model/time';
import { isBid, isLive, isOutbid, type Instance } from './instance';

/** Evidence fades, so that a market where bids were hopeless is tried again. */
const MEAN_AGE = 1.5 * DAY;
/**
 * It also fades with each loss, so that a long calm cannot hide a sudden change. A large fleet
 * loses many bids in an hour, and its estimate would otherwise swing by chance within one burst.
 */
const lossesRemembered = ({ held, outbid }: BidHistory): number =>
  20 + 3 * (held.open + outbid.open);

/** The time that bids have spent in one condition, and how often it ended by itself. */
interface Spells {
  /** How many are in it now. */
  open: number;
  hours: number;
  ended: number;
}

/** A bid that restarts is also held. */
const CONDITIONS = {
  held: (bid: Instance) => !isOutbid(bid),
  outbid: isOutbid,
  restarting: (bid: Instance) => bid.restarting === true,
};
type Condition = keyof typeof CONDITIONS;

export type BidHistory = Record<Condition, Spells> & { counted_at: Instant };

const NONE: Spells = { open: 0, hours: 0, ended: 0 };
export const NO_BIDS: BidHistory = { held: NONE, outbid: NONE, restarting: NONE, counted_at: 0 };

const changed = (
  history: BidHistory,
  change: (spells: Spells, condition: Condition) => Spells,
): BidHistory => ({
  counted_at: history.counted_at,
  held: change(history.held, 'held'),
  outbid: change(history.outbid, 'outbid'),
  restarting: change(history.restarting, 'restarting'),
});

/** With the time since it was last counted. */
export function bidHistoryAt(history: BidHistory, now: Instant): BidHistory {
  if (now <= history.counted_at) return history;
  const kept = Math.exp((history.counted_at - now) / MEAN_AGE);
  return changed({ ...history, counted_at: now }, ({ open, hours, ended }) => ({
    open,
    hours: hours * kept + (open * (1 - kept) * MEAN_AGE) / HOUR,
    ended: ended * kept,
  }));
}

const isIn = (condition: Condition, instance?: Instance): boolean =>
  instance !== undefined && isBid(instance) && isLive(instance) && CONDITIONS[condition](instance);

/** After an event that took an instance from `before` to `after`. */
export function evolveBidHistory(
  history: BidHistory,
  before: Instance | undefined,
  after: Instance,
  at: Instant,
): BidHistory {
  if (!isBid(after) && !(before && isBid(before))) return history;
  const isLost = isIn('held', before) && isIn('outbid', after);
  const kept = isLost ? 1 - 1 / lossesRemembered(history) : 1;
  return changed(bidHistoryAt(history, at), ({ open, hours, ended }, condition) => {
    const step = Number(isIn(condition, after)) - Number(isIn(condition, before));
    // A kill cuts any spell short, and a loss cuts a restart short. Neither says when it would end.
    const ends = step < 0 && (condition === 'held' ? isLost : isIn('held', after));
    return { open: open + step, hours: hours * kept, ended: ended * kept + Number(ends) };
  });
}
