// The worker that a warm floor is made of.
import {
  agentOfferProblem,
  instancesWhere,
  isBid,
  isLive,
  rateOf,
  SECOND,
  sum,
  type Fleet,
  type Instance,
  type Instant,
  type Offer,
} from '@drover/fleet';
import { offerEstimate } from '../choose/offers';
import { fleetWide, typicalRate, usualBoot } from '../forecast/hardware';
import { withTraffic } from '../observe/observe';

/** The best offers, whose mean stands for a worker while the fleet has none. */
const OFFERS_PRICED = 5;

export interface Worker {
  rate: number;
  /** Null while no price is known. */
  dph: number | null;
  boot: number;
  is_boot_timed: boolean;
}

/** Whether it shows what a floor costs, so that no offers are needed. A bid could be lost. */
export const showsPrice = (instance: Instance): boolean =>
  isLive(instance) && instance.dph > 0 && !isBid(instance) && !instance.suspension;

export function typicalWorker(fleet: Fleet, offers: readonly Offer[], now: Instant): Worker {
  const rented = instancesWhere(fleet, showsPrice).map((one) => ({
    rate: rateOf(fleet, one),
    dph: one.dph,
  }));
  const offered = offers
    .filter((offer) => !agentOfferProblem(fleet, offer, now))
    .map((offer) => ({ ...offerEstimate(fleet, offer, now), dph: offer.dph_total }))
    .sort((a, b) => a.usd_per_proof - b.usd_per_proof)
    .slice(0, OFFERS_PRICED);
  const some = rented.length > 0 ? rented : offered;
  if (some.length === 0) {
    const rate = typicalRate({ machines: {}, gpus: fleet.models }, fleet.settings);
    return { rate, dph: null, ...bootOf(fleet) };
  }
  const mean = (figure: 'rate' | 'dph') => sum(some.map((one) => one[figure])) / some.length;
  return { rate: Math.max(1, mean('rate')), dph: mean('dph'), ...bootOf(fleet) };
}

function bootOf({ models, settings }: Fleet) {
  const { mean, weight } = fleetWide({ machines: {}, gpus: models }, 'boot_s');
  if (weight === 0) return { boot: usualBoot(withTraffic(settings)), is_boot_timed: false };
  return { boot: mean * SECOND, is_boot_timed: true };
}
