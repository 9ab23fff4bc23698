import { gpuKey, type Measure, type PlanInput, type PlannerOffer } from '../input';
import type { TrackRecord } from '../input';
import { clamp, HOUR, SECOND } from '../units';
import { dollars, duration, percent, perHour } from '../words';
import { fleetWide, meanOr, pool, shrink, UNMEASURED, USUAL_BOOT } from './experience';

/** The work over which a boot's cost is spread. */
const NOMINAL_STAY = 4 * HOUR;
const SHORTEST_CONTRACT = 3 * HOUR;
/** Hardware that was never tried ranks as this much faster, so that it gets its chance. */
const CURIOSITY = 0.1;
/** Stands in for a `min_rate` of zero. */
export const ASSUMED_RATE = 30;
const USUAL_BOOT_FAILURE = 0.1;
const USUAL_MBIT_S = 1000;

export type EstimateContext = Pick<PlanInput, 'now' | 'measured'> & {
  settings: Pick<PlanInput['settings'], 'min_rate' | 'params_gb'>;
};

export interface OfferEstimate {
  /** Expected dollars per finished proof, with boots, failed boots and traffic. */
  usd_per_proof: number;
  /** What offers are ranked by: `usd_per_proof` less the allowance for unknown hardware. */
  score: number;
  /** The best guess at its proofs per hour. */
  rate: number;
  /** What it would add to `projected_proofs_hr`. */
  expected_rate: number;
  boot_s: number;
  boot_failure: number;
  /** Expected dollars until it is running. */
  boot_usd: number;
  /** Why the planner would not rent it, if so. */
  unfit: string | null;
  basis: string;
}

const speed = (record: TrackRecord | undefined): Measure =>
  record ? pool([record.rate, record.real_rate]) : UNMEASURED;

export function estimateOffer(offer: PlannerOffer, context: EstimateContext): OfferEstimate {
  const { measured, settings, now } = context;
  const machine = measured.machines[offer.machine_id];
  const gpu = measured.gpus[gpuKey(offer)];
  const leastRate = settings.min_rate || ASSUMED_RATE;

  const unknownRate = Math.max(leastRate, fleetWide(measured, 'rate').mean);
  const rate = Math.max(1, shrink(speed(machine), meanOr(speed(gpu), unknownRate), 0.5));
  const boot = bootTime(offer, context, machine, gpu);
  const boot_failure = bootFailure(offer, machine, gpu);

  const contract = offer.end_date === null ? Infinity : offer.end_date * SECOND - now;
  const stay = clamp(contract - boot, NOMINAL_STAY / 100, NOMINAL_STAY);
  const traffic = settings.params_gb * (offer.inet_down_cost ?? 0);
  const boot_usd = ((offer.dph_total * boot) / HOUR + traffic) / (1 - boot_failure);
  const usd_per_proof = (offer.dph_total + (boot_usd * HOUR) / stay) / rate;
  const novelty = (1 / (1 + speed(gpu).weight) + 1 / (1 + speed(machine).weight)) / 2;

  let source = 'assumed, as this hardware is untried';
  if (speed(gpu).weight > 0) source = `measured on other ${gpuKey(offer)}`;
  if (speed(machine).weight > 0) source = 'measured on this machine';

  let unfit = null;
  if (rate < settings.min_rate) unfit = `it is expected to miss ${perHour(settings.min_rate)}`;
  if (contract < SHORTEST_CONTRACT)
    unfit = `its contract ends in ${duration(Math.max(0, contract))}`;

  return {
    usd_per_proof,
    score: usd_per_proof / (1 + CURIOSITY * novelty),
    rate,
    expected_rate: meanOr(machine?.rate, meanOr(gpu?.rate, leastRate)),
    boot_s: boot / SECOND,
    boot_failure,
    boot_usd,
    unfit,
    basis:
      `${perHour(rate)} (${source}) at ${dollars(offer.dph_total)}/h; a boot of ` +
      `${duration(boot)} with ${dollars(traffic)} of traffic and a ${percent(boot_failure)} ` +
      `chance of failing, spread over ${duration(stay)} of work`,
  };
}

/** What such machines take, scaled by this one's bandwidth, until it has a record of its own. */
function bootTime(
  offer: PlannerOffer,
  { measured, settings }: EstimateContext,
  machine: TrackRecord | undefined,
  gpu: TrackRecord | undefined,
): number {
  const download = (mbitS: number) => ((settings.params_gb * 8000) / mbitS) * SECOND;
  const extra = download(Math.max(1, offer.inet_down ?? USUAL_MBIT_S)) - download(USUAL_MBIT_S);
  const slowness = Math.max(0.5, 1 + extra / USUAL_BOOT);
  const usual = meanOr(gpu?.boot_s, meanOr(fleetWide(measured, 'boot_s'), USUAL_BOOT / SECOND));
  return shrink(machine?.boot_s ?? UNMEASURED, usual * slowness, 0.25) * SECOND;
}

function bootFailure(
  offer: PlannerOffer,
  machine: TrackRecord | undefined,
  gpu: TrackRecord | undefined,
): number {
  const ofModel = shrink(gpu?.boot_failure ?? UNMEASURED, USUAL_BOOT_FAILURE, 4);
  const ofHost = 1 - (1 - ofModel) * clamp(offer.reliability ?? 1, 0, 1);
  return Math.min(0.95, shrink(machine?.boot_failure ?? UNMEASURED, ofHost, 2));
}
