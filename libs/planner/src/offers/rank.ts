import type { PlanInput, PlannerOffer } from '../input';
import type { Launch } from '../output';
import { dollars } from '../words';
import { offerFigures, type OfferFigures } from './estimate';

export interface Candidate {
  offer: PlannerOffer;
  figures: OfferFigures;
}

/** The offers that may be rented, best first, without machines that the fleet is already on. */
export function rankOffers(input: PlanInput): Candidate[] {
  const ours = new Set(input.instances.map(({ machine_id }) => machine_id));
  return (input.offers ?? [])
    .filter(({ machine_id }) => !ours.has(machine_id))
    .map((offer) => ({ offer, figures: offerFigures(offer, input) }))
    .filter(({ figures }) => figures.unfit === null)
    .sort((a, b) => a.figures.score - b.figures.score || a.offer.id - b.offer.id);
}

export const launchOf = ({ offer, figures }: Candidate, why: string): Launch => ({
  offer_id: offer.id,
  machine_id: offer.machine_id,
  dph: offer.dph_total,
  expected_rate: figures.expected_rate,
  usd_per_proof: figures.usd_per_proof,
  reason: `${why}; this offer should cost ${dollars(figures.usd_per_proof)} a proof`,
});
