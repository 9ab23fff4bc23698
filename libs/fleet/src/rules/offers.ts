// Which offers are fit to rent, whatever they cost.
import { refuse, type Refused } from '../decision';
import type { Offer } from '../model/offer';
import { HOUR, SECOND, formatSpan, type Instant } from '../model/time';
import { bootGb, leastInetDown } from '../model/traffic';
import { slowestBoot } from '../rates';
import type { Fleet } from '../state/fleet';
import { isBid, isLive } from '../state/instance';
import { LAUNCH_WINDOW } from '../state/launches';
import { machineProblem } from './bans';
import { rejection } from './rejections';

/** On a shorter contract, the boot does not pay for itself. */
const SHORTEST_CONTRACT = 3 * HOUR;

/** Why this offer is of no use, whoever asks, or null. What the image needs is the filter's. */
export function fitnessProblem(
  fleet: Fleet,
  { id, end_date, disk_space, inet_down }: Offer,
  now: Instant,
  { disk_gb, force }: { disk_gb: number; force?: boolean } = fleet.settings,
): Refused | null {
  const { settings } = fleet;
  const left = (end_date ?? Infinity) * SECOND - now;
  const toWork = slowestBoot(fleet) + settings.drain_timeout_s * SECOND;
  const least = force ? toWork : Math.max(toWork, SHORTEST_CONTRACT);
  if (left < least) {
    const message = `The contract of offer ${id} ends within ${formatSpan(least)}, too soon after a boot.`;
    return refuse('contract_too_short', message);
  }
  if (disk_space !== null && disk_space < disk_gb) {
    return refuse('unfit_offer', `Offer ${id} has ${disk_space} GB of disk, and not ${disk_gb}.`);
  }
  if (inet_down !== null && inet_down < leastInetDown(settings)) {
    const download = `${bootGb(settings)} GB of parameters within params_timeout_s`;
    return refuse('unfit_offer', `At ${inet_down} Mbit/s, offer ${id} cannot fetch ${download}.`);
  }
  return null;
}

/** Why the agent may not rent this offer, or null. The budget is another matter. */
export function agentOfferProblem(fleet: Fleet, offer: Offer, now: Instant): Refused | null {
  const { id, machine_id } = offer;
  if (fleet.instances.some(({ launch }) => launch?.offer.id === id)) {
    return refuse('offer_taken', `Offer ${id} is already rented.`);
  }
  if (fleet.instances.some((one) => !isLive(one) && !one.listed && one.machine_id === machine_id)) {
    return refuse('offer_taken', `Machine ${machine_id} may still hold a rental that was killed.`);
  }
  // GPUs that a bid holds stay on offer, and one machine's offers can share GPUs.
  if (fleet.instances.some((one) => isBid(one) && one.machine_id === machine_id)) {
    return refuse('offer_taken', `Renting on machine ${machine_id} could outbid this fleet's bid.`);
  }
  return (
    fitnessProblem(fleet, offer, now) ??
    machineProblem(fleet, offer, now) ??
    recentFailure(fleet, offer, now) ??
    rejection(fleet, now, (old) => old.kind === 'launch' && old.machine_id === machine_id)
  );
}

function recentFailure({ launches }: Fleet, { id, machine_id }: Offer, now: Instant) {
  const failed = launches.refused.some(
    (old) => (old.offer_id === id || old.machine_id === machine_id) && now - old.at < LAUNCH_WINDOW,
  );
  return failed
    ? refuse('offer_gone', `Renting offer ${id} has just failed. Choose another.`)
    : null;
}
