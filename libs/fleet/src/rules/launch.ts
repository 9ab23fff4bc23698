// What every launch must pass, an operator's or the agent's, and the price that a person agreed to.
import { z } from 'zod';
import {
  answer,
  refuse,
  rule,
  whileFrozen,
  type Context,
  type Decision,
  type NeedsQuote,
  type Refused,
} from '../decision';
import { newEvent, type NewEvent } from '../events';
import * as field from '../model/fields';
import { usd } from '../model/figures';
import type { Actor } from '../model/lifecycle';
import { dphWithBid, type Offer, type Quote } from '../model/offer';
import { rentalLabel, type Rental } from '../model/rental';
import { bootUsd } from '../model/traffic';
import { Settings } from '../settings';
import type { Fleet } from '../state/fleet';
import { awaitsCreate, isLive } from '../state/instance';
import { kill } from '../transitions';
import { machineProblem } from './bans';
import { bidProblem, MOST_BID } from './bid-prices';
import { budgetProblem } from './budget';
import { fitnessProblem } from './offers';
import { launchedAs } from './ownership';

export const launch = rule(
  z.object({
    offer_id: field.id,
    machine_id: field.machineId.optional(),
    bid: z.number().optional(),
    max_dph: Settings.shape.max_dph.optional(),
    min_rate: field.rate.optional(),
    disk_gb: Settings.shape.disk_gb.optional(),
    reason: field.reason.default('launched by an operator'),
    force: z.boolean().default(false),
    key: field.key,
  }),
  (fleet, { machine_id, disk_gb, min_rate, ...command }, context): Decision<{ uuid: string }> => {
    const earlier = fleet.launches.by_key.get(command.key);
    if (earlier?.offer_id === command.offer_id) return answer({ uuid: earlier.uuid });
    if (earlier) return refuse('key_reused', `This key launched offer ${earlier.offer_id}.`);
    const banned =
      machine_id === undefined ? null : machineProblem(fleet, { machine_id }, Infinity);
    if (banned) return banned;

    const request = {
      ...command,
      disk_gb: disk_gb ?? fleet.settings.disk_gb,
      min_rate: min_rate ?? fleet.settings.min_rate,
      actor: 'operator' as const,
      run_id: null,
    };
    const considered = considerLaunch(fleet, request, context);
    if (!('launching' in considered)) return considered;
    return answer({ uuid: considered.uuid }, considered.launching);
  },
);

export interface LaunchRequest {
  offer_id: number;
  disk_gb: number;
  min_rate: number;
  actor: Actor;
  reason: string;
  key: string;
  run_id: string | null;
  /** Dollars per hour for the GPUs. Without it, the rental is on demand. */
  bid?: number;
  /** The hourly price that a person agreed to. */
  max_dph?: number;
  /** Rent a machine that is cooling down, or a contract that is short but outlasts a boot. */
  force?: boolean;
  /** Its predecessor in a roll-out. */
  replaces?: string;
}

export interface Allowed {
  uuid: string;
  offer: Offer;
  /** Its whole hourly price, with the bid if there is one. */
  dph: number;
  in_filter: boolean;
  launching: NewEvent;
}

/** The rules that hold for every launch, whoever asks. */
export function considerLaunch(
  fleet: Fleet,
  request: LaunchRequest,
  { now, newId, observed, quote }: Context,
): Allowed | Refused | NeedsQuote {
  const { offer_id, disk_gb, bid, max_dph, min_rate, actor, reason, key, run_id } = request;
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
  const dph = dphWithBid(offer, bid);
  const priced = { ...offer, dph_total: dph };
  const refused =
    (bid === undefined ? null : bidProblem(bid, MOST_BID.create, offer.min_bid)) ??
    machineProblem(fleet, offer, request.force ? Infinity : now) ??
    fitnessProblem(fleet, offer, now, request) ??
    overAgreed(priced, max_dph) ??
    budgetProblem(fleet, priced, now);
  if (refused) return refused;

  const uuid = newId();
  const traffic_usd = bootUsd(fleet.settings, offer);
  const { machine_id, gpu_name, num_gpus } = offer;
  const behind = fleet.instances.count(awaitsCreate);
  const launching = newEvent('drover.instance.launching', uuid, {
    ...{ actor, label: rentalLabel(fleet.id, uuid), machine_id, gpu_name, num_gpus, dph },
    ...{ offer, image, disk_gb, min_rate, traffic_usd, reason, key, run_id },
    ...(worker_mode === 'dispatch' && { proof_kinds: fleet.settings.proof_kinds }),
    ...(bid !== undefined && { bid }),
    ...(max_dph !== undefined && { max_dph }),
    ...(behind > 0 && { behind }),
    ...(request.replaces && { replaces: request.replaces }),
    from: null,
    to: 'launching',
  });
  return { uuid, offer, dph, in_filter, launching };
}

function overAgreed({ id, dph_total }: Offer, agreed = Infinity): Refused | null {
  const [price, most] = [Number(dph_total.toFixed(4)), Number(agreed.toFixed(4))];
  if (price <= most) return null;
  const message = `Offer ${id} costs $${price} an hour, which is over the $${most} that was agreed.`;
  return refuse('price_rose', message);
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

/** An offer and its rental may round the price of the disk differently. */
const PRICE_TOLERANCE = 1.05;

/** vast.ai takes no price ceiling, so a host can raise its price between the quote and the create. */
export function holdToAgreedPrice(fleet: Fleet, rental: Rental, context: Context): NewEvent[] {
  const instance = fleet.instances.get(launchedAs(fleet, rental) ?? '');
  const [price, agreed] = [rental.dph_total ?? 0, instance?.launch?.max_dph ?? Infinity];
  if (!instance || instance.listed || !isLive(instance)) return [];
  if (price <= agreed * PRICE_TOLERANCE) return [];
  const reason = `it was rented at ${usd(price)} an hour, and ${usd(agreed)} was agreed`;
  return kill(fleet, instance, { actor: 'provisioner', cause: 'launch_failed', reason }, context);
}
