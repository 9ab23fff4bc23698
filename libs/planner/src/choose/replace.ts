import { HOUR, SECOND, formatSpan, type Instant } from '@drover/fleet';
import { heldShare, workingDph } from '../forecast/odds';
import type { Outlook } from '../forecast/outlook';
import type { Replacement } from '../memory';
import { dollars } from '../numbers';
import { chargedDph, isIdle, type PlannerInstance } from '../observe/observation';
import type { Sizing } from '../size/size';
import { reliedOn } from '../size/supply';
import type { Launch, Stop } from './choice';
import { affords, launchObstacle } from './grow';
import { bidsLeft, holdsTheFloor } from './mix';
import { contractLeft, launchOf, rankOffers, worthRenting } from './offers';
import { dearestFirst, isIndispensable, stopOrder } from './stop';

/** The saving is an estimate and the boot is certain, so it must pay for the boot twice. */
const SAFETY = 2;
/** Demand is not counted on for more objectives than this. */
const LONGEST_OUTLOOK = 12;

/** The dearest working instance, if the time has come to look for a cheaper one. */
export function worthShoppingFor(
  shoppedAt: Instant | null,
  outlook: Outlook,
): PlannerInstance | undefined {
  const { now, running, instances, patience, boot } = outlook;
  if (shoppedAt !== null && now - shoppedAt < patience) return undefined;
  const isChanging = instances.some(({ state }) => state === 'booting' || state === 'draining');
  if (isChanging || running.some(isIdle)) return undefined;
  if (launchObstacle(outlook)) return undefined;
  return running
    .filter(({ held, since }) => !held && now - since >= Math.max(patience, SAFETY * boot))
    .sort(dearestFirst)[0];
}

export function findReplacement(old: PlannerInstance, sizing: Sizing): Launch | undefined {
  const outlook = sizing.forecast;
  const { now, patience, odds, running } = outlook;
  const mayBid = bidsLeft(outlook) >= 1 && !holdsTheFloor(old, running, sizing);
  // A worker is expected to be needed for as long again as it has been.
  const horizon = Math.min(now - old.since, LONGEST_OUTLOOK * patience);
  for (const candidate of worthRenting(rankOffers(outlook))) {
    const { offer, figures } = candidate;
    const bid = candidate.bid === undefined ? undefined : offer.as_bid;
    if (!affords(candidate, outlook) || figures.rate < old.rate || (bid && !mayBid)) continue;
    const dph = bid ? workingDph(odds, bid) / reliedOn(running.length, outlook) : candidate.dph;
    const span = Math.min(horizon, contractLeft(offer, outlook) - figures.boot_s * SECOND);
    const hours = (span / HOUR) * (bid ? heldShare(odds) : 1);
    const saving =
      (chargedDph(old) - (dph * (offer.overcharge ?? 1) * old.rate) / figures.rate) * hours;
    if (saving <= SAFETY * figures.boot_usd) continue;
    const why =
      `replacing ${old.uuid} should save ${dollars(saving)} in ${formatSpan(span)}, ` +
      `for a boot of ${dollars(figures.boot_usd)}`;
    return { ...launchOf(candidate, why), replaces: old.uuid };
  }
  return undefined;
}

export interface Handover {
  replacement: Replacement | null;
  /** The new worker until it takes over. It is not surplus, although the old one still works. */
  successor?: PlannerInstance;
  stop?: Stop;
}

export function followReplacement(replacement: Replacement | null, outlook: Outlook): Handover {
  const { now, running, booting, settings, demand, patience } = outlook;
  const old = replacement && running.find(({ uuid, held }) => uuid === replacement.uuid && !held);
  if (!replacement || !old) return { replacement: null };
  const successor = [...running, ...booting].find(
    ({ machine_id }) => machine_id === replacement.by_machine,
  );
  // The launch may still be waiting for approval.
  if (!successor)
    return { replacement: now - replacement.proposed_at < patience ? replacement : null };
  if (successor.state === 'booting') return { replacement, successor };

  // Its benchmark is only the host's word.
  if (old.proven && !successor.proven) {
    return now - successor.since > patience ? { replacement: null } : { replacement, successor };
  }
  const needed = isIndispensable(old, running, settings.min_proofs_hr, demand.pending > 0);
  const overdue = now - successor.since > settings.scale_down_after_s * SECOND;
  if (needed || dearestFirst(old, successor) >= 0) return { replacement: null };
  // A busy worker may not go while another idles, so give the new one time to take up work.
  if (!isIdle(old) && stopOrder(running).some(isIdle)) {
    return overdue ? { replacement: null } : { replacement, successor };
  }
  const reason = `${successor.uuid} now makes proofs more cheaply`;
  return { replacement, stop: { uuid: old.uuid, cause: 'replaced', reason } };
}
