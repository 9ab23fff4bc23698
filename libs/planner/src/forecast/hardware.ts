import {
  HOUR,
  lowerMedian,
  rateAboveGate,
  SECOND,
  type Estimate,
  type TrackRecord,
} from '@drover/fleet';
import type { Measured, PlannerSettings } from '../observe/observation';

export const UNMEASURED: Estimate = { mean: 0, weight: 0 };

export const USUAL_MBIT_S = 1000;

export const downloadTime = (gb: number, mbitS: number): number => ((gb * 8000) / mbitS) * SECOND;

/** Image, parameters and benchmark, on a good connection: an hour when the parameters are 144 GB. */
export const usualBoot = ({ params_gb }: { params_gb: number }): number =>
  HOUR + downloadTime(params_gb - 144, USUAL_MBIT_S);

/** What a worker of no particular model is taken to do. */
export function typicalRate({ gpus }: Measured, { min_rate }: { min_rate: number }): number {
  const rates = Object.values(gpus).flatMap(({ rate }) =>
    Array<number>(Math.ceil(rate.weight)).fill(rate.mean),
  );
  return rateAboveGate(rates.length > 0 ? lowerMedian(rates) : null, min_rate);
}

function pool(measures: readonly Estimate[]): Estimate {
  let total = 0;
  let weight = 0;
  for (const measure of measures) {
    total += measure.mean * measure.weight;
    weight += measure.weight;
  }
  return weight > 0 ? { mean: total / weight, weight } : UNMEASURED;
}

/** A few measurements move the estimate part of the way from the prior, and many all the way. */
export const shrink = (measure: Estimate, prior: number, priorWeight: number): number =>
  pool([measure, { mean: prior, weight: priorWeight }]).mean;

export const meanOr = (measure: Estimate | undefined, fallback: number): number =>
  measure && measure.weight > 0 ? measure.mean : fallback;

export const fleetWide = (measured: Measured, figure: keyof TrackRecord): Estimate =>
  pool(Object.values(measured.gpus).map((record) => record[figure]));

/** Until a boot has been timed, assume one that leaves the objective within reach. */
export function typicalBoot(measured: Measured, settings: PlannerSettings): number {
  const assumed = Math.min(usualBoot(settings), (settings.wait_slo_s * SECOND) / 2);
  return meanOr(fleetWide(measured, 'boot_s'), assumed / SECOND) * SECOND;
}
