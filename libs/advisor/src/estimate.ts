import {
  bootGb,
  hardwareKey,
  proofGb,
  type Experience,
  type Instant,
  type MachineResult,
  type Offer,
  type Settings,
} from '@drover/fleet';
import { estimateOffer, type Measured, type OfferEstimate } from '@drover/planner';

/** A `Fleet` is one. The read model makes another. */
export type Records = Pick<Experience, 'machines' | 'models'> & {
  settings: Settings;
};

export const withTraffic = (settings: Settings) => ({
  ...settings,
  params_gb: bootGb(settings),
  proof_gb: proofGb(settings),
});

export const recordOf = ({ machines }: Records, offer: Offer): MachineResult | undefined =>
  machines.get(String(offer.machine_id))?.results[hardwareKey(offer)];

/** What has been measured of these offers' machines, and of every GPU model. */
export function measuredFor(records: Records, offers: readonly Offer[]): Measured {
  const known = offers.flatMap((offer) => {
    const record = recordOf(records, offer);
    return record ? [[offer.machine_id, record] as const] : [];
  });
  return { machines: Object.fromEntries(known), gpus: records.models };
}

/** What a proof should cost on this offer, and on what grounds. */
export const offerEstimate = (records: Records, offer: Offer, now: Instant): OfferEstimate =>
  estimateOffer(offer, {
    now,
    settings: withTraffic(records.settings),
    measured: measuredFor(records, [offer]),
  });
