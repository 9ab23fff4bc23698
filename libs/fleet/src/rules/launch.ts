import { newEvent, type NewEvent } from '../events';
import { rentalLabel } from '../model/labels';
import type { Actor } from '../model/lifecycle';
import type { Offer, Quote } from '../model/offer';
import { HOUR, rfc3339, SECOND, spoken, type Instant } from '../model/time';
import { budgetOf, usd } from '../money/budget';
import { bootGb, bootUsd } from '../money/traffic';
import { leastInetDown } from '../offer-filter';
import { awaitsConfirmation, type Fleet } from '../state/fleet';
import { refuse, type Context, type NeedsQuote, type Refused } from './decision';
import { slowestBoot } from './watch/contracts';

export interface LaunchRequest {
  offer_id: number;
  disk_gb: number;
  min_rate: number;
  actor: Actor;
  reason: string;
  key: string;
  run_id: string | null;
  /** The hourly price that a person agreed to. */
  max_dph?: number;
  /** Rent a machine that is cooling down, or a contract that is short but outlasts a boot. */
  force?: boolean;
}

export interface Allowed {
  uuid: string;
  offer: Offer;
  in_filter: boolean;
  launching: NewEvent;
}

/** The rules that hold for every launch, whoever asks. */
export function considerLaunch(
  fleet: Fleet,
  request: LaunchRequest,
  { now, newId, observed, quote }: Context,
): Allowed | Refused | NeedsQuote {
  const { offer_id, disk_gb, max_dph, min_rate, actor, reason, key, run_id } = request;
  const { image, worker_mode } = fleet.settings;
  if (fleet.frozen !== null || fleet.id === null) return whileFrozen(fleet);
  if (image === null) return refuse('no_image', 'Set `image` before launching.');
  const rival = fleet.instances.find(({ launch }) => launch?.offer.id === offer_id);
  if (rival) return refuse('offer_taken', `Offer ${offer_id} is already rented as ${rival.uuid}.`);
  const { kill_alls } = observed;
  if (!quote)
    return { needs_quote: { offer_id, disk_gb, fresh: max_dph !== undefined, kill_alls } };
  if (quote.question && quote.question.kill_alls !== kill_alls) {
    return refuse('killed', 'An operator killed everything while this launch awaited its price.');
  }
  if (quote.status !== 'quoted') return unquoted(offer_id, quote);

  const { offer, in_filter } = quote;
  const refused =
    machineProblem(fleet, offer, request.force ? Infinity : now) ??
    unfitness(fleet, offer, now, request) ??
    overAgreed(offer, max_dph) ??
    priceProblem(fleet, offer, now);
  if (refused) return refused;

  const uuid = newId();
  const traffic_usd = bootUsd(fleet.settings, offer);
  const { machine_id, gpu_name, num_gpus, dph_total: dph } = offer;
  const launching = newEvent('drover.instance.launching', uuid, {
    ...{ actor, label: rentalLabel(fleet.id, uuid), machine_id, gpu_name, num_gpus, dph },
    ...{ offer, image, disk_gb, min_rate, traffic_usd, reason, key, run_id },
    ...(worker_mode === 'dispatch' && { proof_kinds: fleet.settings.proof_kinds }),
    ...(max_dph !== undefined && { max_dph }),
    from: null,
    to: 'launching',
  });
  return { uuid, offer, in_filter, launching };
}

/** On a shorter contract, the boot does not pay for itself. */
const SHORTEST_CONTRACT = 3 * HOUR;

/** Why this offer is of no use, whoever asks, or null. What the image needs is the filter's. */
export function unfitness(
  fleet: Fleet,
  { id, end_date, disk_space, inet_down }: Offer,
  now: Instant,
  { disk_gb, force }: Pick<LaunchRequest, 'disk_gb' | 'force'> = fleet.settings,
): Refused | null {
  const { settings } = fleet;
  const left = (end_date ?? Infinity) * SECOND - now;
  const toWork = slowestBoot(fleet) + settings.drain_timeout_s * SECOND;
  const least = force ? toWork : Math.max(toWork, SHORTEST_CONTRACT);
  if (left < least) {
    const message = `The contract of offer ${id} ends within ${spoken(least)}, too soon after a boot.`;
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

function overAgreed({ id, dph_total }: Offer, agreed = Infinity): Refused | null {
  const [price, most] = [Number(dph_total.toFixed(4)), Number(agreed.toFixed(4))];
  if (price <= most) return null;
  const message = `Offer ${id} costs $${price} an hour, which is over the $${most} that was agreed.`;
  return refuse('price_rose', message);
}

/** Why the caps do not allow this offer, or null. */
export function priceProblem(fleet: Fleet, offer: Offer, now: Instant): Refused | null {
  const traffic_usd = bootUsd(fleet.settings, offer);
  const { max_boot_usd } = fleet.settings;
  if (traffic_usd > max_boot_usd) {
    const price = `The download of a boot on offer ${offer.id} costs ${usd(traffic_usd)}`;
    return refuse('max_boot_usd', `${price}, which is over max_boot_usd (${usd(max_boot_usd)}).`);
  }
  const { breach } = budgetOf(fleet, now, { dph: offer.dph_total, traffic_usd });
  return breach && refuse(breach.cap, `With offer ${offer.id}, ${breach.message}.`);
}

export const howToThaw = (fleet: Fleet): string =>
  awaitsConfirmation(fleet)
    ? 'Run `drover confirm` to compare it with your vast.ai account.'
    : 'It thaws when workers can reach this Drover. `drover kill` ends those that are truly dead.';

export const whileFrozen = (fleet: Fleet): Refused =>
  refuse(
    'frozen',
    `The fleet is frozen: ${fleet.frozen ?? 'it has no id yet'}. ${howToThaw(fleet)}`,
  );

/** Why a machine may not be rented now, or null. */
export function machineProblem(
  { machines }: Pick<Fleet, 'machines'>,
  { machine_id: machineId, host_id }: { machine_id: number | string; host_id?: number | null },
  now: Instant,
): Refused | null {
  const machine = machines.get(String(machineId));
  if (machine?.ban) {
    return refuse('banned_machine', `Machine ${machineId} is banned: ${machine.ban.reason}`);
  }
  const sibling = host_id ? machines.find(({ ban }) => ban?.host_id === host_id) : undefined;
  if (sibling) {
    const message = `Machine ${machineId} has the same host as machine ${sibling.machine_id}, which forged proofs.`;
    return refuse('banned_machine', message);
  }
  const until = machine?.cooling_until ?? 0;
  if (now >= until) return null;
  const message = `Machine ${machineId} failed lately, and is skipped until ${rfc3339(until)}.`;
  return refuse('cooling_down', message, until);
}

function unquoted(offerId: number, quote: Exclude<Quote, { status: 'quoted' }>): Refused {
  switch (quote.status) {
    case 'gone':
      return refuse('offer_gone', `Offer ${offerId} is not on the market. Choose another.`);
    case 'unconfigured':
      return refuse(quote.code, quote.reason);
    case 'unavailable':
      return refuse(
        'market_unreadable',
        `The price of offer ${offerId} is unknown: ${quote.reason}`,
      );
  }
}
