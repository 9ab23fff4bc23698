// What can be expected of a bid. It is taken to be lost, and to resume, at random and steady rates.
import { HOUR, type BidHistory } from '@drover/fleet';

export interface Odds {
  /** The mean time until it is lost, and then until it resumes. */
  held_for: number;
  outbid_for: number;
  /** From resuming until it works. */
  restart: number;
  /** The time of held bids, and the losses, that these rest on. */
  evidence: number;
  losses: number;
}

/** On demand is a bid that is never lost. */
export const SURE: Odds = { held_for: Infinity, outbid_for: 1, restart: 0, evidence: 0, losses: 0 };

/** As if one loss had been seen, in hours. Renters report 0.25 to 0.4 losses an hour. */
const ASSUMED = { held: 10 / 3, outbid: 2, restarting: 1 / 6 };

/** With an objective of under two hours all else is quicker too, and so the assumptions shrink. */
export function oddsFrom(history: BidHistory, patience: number): Odds {
  const hour = Math.min(HOUR, patience / 2);
  const mean = (spells: keyof typeof ASSUMED) =>
    (ASSUMED[spells] * hour + history[spells].hours * HOUR) / (1 + history[spells].ended);
  return {
    held_for: mean('held'),
    outbid_for: mean('outbid'),
    restart: mean('restarting'),
    evidence: history.held.hours * HOUR,
    losses: history.held.ended,
  };
}

/** A standard error better. Without it, a little bad luck would end the bids that could correct it. */
export const hopeful = (odds: Odds): Odds => ({
  ...odds,
  held_for: odds.held_for * (1 + 1 / Math.sqrt(1 + odds.losses)),
});

/** The share of its time for which a bid has the GPUs, in the long run. */
export const heldShare = ({ held_for, outbid_for }: Odds): number =>
  1 / (1 + outbid_for / held_for);

/** The share of that which is not spent on restarts. */
export const usefulShare = ({ held_for, restart }: Odds): number => Math.exp(-restart / held_for);

export const chanceToLast = ({ held_for }: Odds, span: number): number =>
  Math.exp(-span / held_for);

/** How much of `span` a chance of being held that is 1 above the long run's adds. */
export const fading = (odds: Odds, span: number): number => {
  const time = 1 / (1 / odds.held_for + 1 / odds.outbid_for);
  return -time * Math.expm1(-span / time);
};

/** How much of `span` it should have the GPUs for, by the chance that it has them at the start. */
export function timeHeld(odds: Odds, chance: number, span: number): number {
  const share = heldShare(odds);
  return share * span + (chance - share) * fading(odds, span);
}

/** The standard deviation of that time. */
export function spread(odds: Odds, span: number): number {
  const share = heldShare(odds);
  const variance = 2 * share * (1 - share) * fading(odds, Infinity) * (span - fading(odds, span));
  return Math.sqrt(Math.max(0, variance));
}

/** The dollars that an hour of work costs on a bid that has booted, with its outages and restarts. */
export function workingDph(odds: Odds, { dph, disk_dph }: { dph: number; disk_dph: number }) {
  const share = heldShare(odds);
  return (share * dph + (1 - share) * disk_dph) / (share * usefulShare(odds));
}
