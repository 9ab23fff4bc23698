import {
  hardwareKey,
  HOUR,
  Offer,
  rateAboveGate,
  recordedRate,
  SECOND,
  formatSpan,
  type Instant,
  type TrackRecord,
} from '@drover/fleet';
import {
  downloadTime,
  fleetWide,
  meanOr,
  shrink,
  typicalRate,
  UNMEASURED,
  USUAL_MBIT_S,
  usualBoot,
} from '../forecast/hardware';
import { chanceToLast, hopeful, SURE, timeHeld, usefulShare, type Odds } from '../forecast/odds';
import type { Outlook } from '../forecast/outlook';
import { clamp, dollars, percent, perHour } from '../numbers';
import type { Observation, PlannerOffer } from '../observe/observation';
import { measuredFor, withOvercharge, withTraffic, type Records } from '../observe/observe';
import type { Launch } from './choice';

/** The work over which a boot's cost is spread. */
export const NOMINAL_STAY = 4 * HOUR;
const SHORTEST_CONTRACT = 3 * HOUR;
/** Hardware that was never tried ranks as this much faster, so that it gets its chance. */
const CURIOSITY = 0.1;
const USUAL_BOOT_FAILURE = 0.1;
/** The least chance of failing, for hardware that is expected to benchmark under `min_rate`. */
const LIKELY_TOO_SLOW = 0.5;

export type EstimateContext = Pick<Observation, 'now' | 'measured'> & {
  settings: Pick<Observation['settings'], 'min_rate' | 'params_gb' | 'proof_gb'>;
};

interface OfferFigures {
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
}

export interface OfferEstimate extends OfferFigures {
  basis: string;
}

const timesMeasured = (record: TrackRecord | undefined): number =>
  record ? record.rate.weight + record.real_rate.weight : 0;

export const trafficUsd = (offer: PlannerOffer, { settings }: EstimateContext): number =>
  settings.params_gb * (offer.inet_down_cost ?? 0);

export const contractLeft = (offer: PlannerOffer, { now }: EstimateContext): number =>
  offer.end_date === null ? Infinity : Math.max(0, offer.end_date * SECOND - now);

const stay = (contract: number, boot: number): number =>
  clamp(contract - boot, NOMINAL_STAY / 100, NOMINAL_STAY);

/** How an offer is rented. */
interface Terms {
  dph: number;
  disk_dph: number;
  odds: Odds;
}

const onDemand = ({ dph_total }: PlannerOffer): Terms => ({
  dph: dph_total,
  disk_dph: 0,
  odds: SURE,
});

/** Dollars for an hour of work, with the boot. A bid that is lost does less work for its boot. */
function usdPerHourOfWork(
  { dph, disk_dph, odds }: Terms,
  boot: number,
  boot_usd: number,
  stay: number,
) {
  const working = usefulShare(odds) * timeHeld(odds, chanceToLast(odds, boot), stay);
  const held = timeHeld(odds, 1, boot + stay);
  return (dph * (held - boot) + disk_dph * (boot + stay - held) + boot_usd * HOUR) / working;
}

function offerFigures(
  offer: PlannerOffer,
  context: EstimateContext,
  terms = onDemand(offer),
): OfferFigures {
  const { measured, settings } = context;
  const machine = measured.machines[offer.machine_id];
  const gpu = measured.gpus[hardwareKey(offer)];
  const recorded = recordedRate(machine, gpu);
  const rate = Math.max(1, recorded ?? typicalRate(measured, settings));
  const boot = bootTime(offer, context, machine, gpu);
  const tooSlow = rate < settings.min_rate ? LIKELY_TOO_SLOW : 0;
  const boot_failure = Math.max(tooSlow, bootFailure(offer, machine, gpu));
  const attempt_usd = (terms.dph * boot) / HOUR + trafficUsd(offer, context);
  const boot_usd = attempt_usd / (1 - boot_failure);
  const contract = contractLeft(offer, context);
  const input_usd = settings.proof_gb * (offer.inet_down_cost ?? 0);
  const { overcharge = 1 } = offer;
  const usdPerProof = (odds: Odds) =>
    overcharge *
    (usdPerHourOfWork({ ...terms, odds }, boot, boot_usd, stay(contract, boot)) / rate + input_usd);
  const usd_per_proof = usdPerProof(terms.odds);
  const novelty = (1 / (1 + timesMeasured(gpu)) + 1 / (1 + timesMeasured(machine))) / 2;
  const expected_rate = rateAboveGate(recorded, settings.min_rate);
  const unfit =
    contract < SHORTEST_CONTRACT ? `its contract ends in ${formatSpan(contract)}` : null;
  const score = usdPerProof(hopeful(terms.odds)) / (1 + CURIOSITY * novelty);
  const boot_s = boot / SECOND;
  return { usd_per_proof, score, rate, expected_rate, boot_s, boot_failure, boot_usd, unfit };
}

export function estimateOffer(offer: PlannerOffer, context: EstimateContext): OfferEstimate {
  const figures = offerFigures(offer, context);
  const { machines, gpus } = context.measured;
  const boot = figures.boot_s * SECOND;
  let source = 'assumed, as this hardware is untried';
  if (timesMeasured(gpus[hardwareKey(offer)]) > 0)
    source = `measured on other ${hardwareKey(offer)}`;
  if (timesMeasured(machines[offer.machine_id]) > 0) source = 'measured on this machine';
  const basis =
    `${perHour(figures.rate)} (${source}) at ${dollars(offer.dph_total)}/h; a boot of ` +
    `${formatSpan(boot)} with ${dollars(trafficUsd(offer, context))} of traffic and a ` +
    `${percent(figures.boot_failure)} chance of failing, spread over ` +
    `${formatSpan(stay(contractLeft(offer, context), boot))} of work` +
    (offer.overcharge ? `; it has charged ${percent(offer.overcharge - 1)} over its prices` : '');
  return { ...figures, basis };
}

/** What such machines take, scaled by this one's bandwidth, until it has a record of its own. */
function bootTime(
  offer: PlannerOffer,
  { measured, settings }: EstimateContext,
  machine: TrackRecord | undefined,
  gpu: TrackRecord | undefined,
): number {
  const download = (mbitS: number) => downloadTime(settings.params_gb, mbitS);
  const extra = download(Math.max(1, offer.inet_down ?? USUAL_MBIT_S)) - download(USUAL_MBIT_S);
  const slowness = Math.max(0.5, 1 + extra / usualBoot(settings));
  const timed = gpu && gpu.boot_s.weight > 0 ? gpu.boot_s : fleetWide(measured, 'boot_s');
  const usual = meanOr(timed, usualBoot(settings) / SECOND);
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

export interface Candidate {
  offer: PlannerOffer;
  /** Absent if on demand. */
  bid?: number;
  dph: number;
  figures: OfferFigures;
}

/** Each way to rent each offer, best first, without machines that the fleet is already on. */
export function rankOffers(outlook: Outlook): Candidate[] {
  const { instances, offers, odds } = outlook;
  const ours = new Set(instances.map(({ machine_id }) => machine_id));
  const waysToRent = (offer: PlannerOffer): Candidate[] => {
    const { dph_total, as_bid } = offer;
    const sure = { offer, dph: dph_total, figures: offerFigures(offer, outlook) };
    if (!as_bid) return [sure];
    const figures = offerFigures(offer, outlook, { ...as_bid, odds });
    return [sure, { offer, bid: as_bid.bid, dph: as_bid.dph, figures }];
  };
  return (offers ?? [])
    .filter(({ machine_id }) => !ours.has(machine_id))
    .flatMap(waysToRent)
    .filter(({ figures }) => figures.unfit === null)
    .sort((a, b) => a.figures.score - b.figures.score || a.offer.id - b.offer.id);
}

/** Without the bids that would cost more than the same offer on demand. */
export function worthRenting(ranked: readonly Candidate[]): Candidate[] {
  const seen = new Set<PlannerOffer>();
  return ranked.filter(({ offer, bid }) =>
    bid === undefined ? seen.add(offer) : !seen.has(offer),
  );
}

export const launchOf = ({ offer, bid, dph, figures }: Candidate, why: string): Launch => ({
  offer_id: offer.id,
  machine_id: offer.machine_id,
  ...(bid !== undefined && { bid }),
  dph,
  expected_rate: figures.expected_rate,
  usd_per_proof: figures.usd_per_proof,
  reason: `${why}; this ${bid === undefined ? 'offer' : 'bid'} should cost ${dollars(figures.usd_per_proof)} a proof`,
});

/** What a proof should cost on this offer, and on what grounds. */
export const offerEstimate = (records: Records, offer: Offer, now: Instant): OfferEstimate =>
  estimateOffer(withOvercharge(records, offer), {
    now,
    settings: withTraffic(records.settings),
    measured: measuredFor(records, [offer]),
  });
