import type { Measure, Measured, TrackRecord } from '../input';
import { HOUR, SECOND } from '../units';

export const UNMEASURED: Measure = { mean: 0, weight: 0 };

/** Image, proving parameters and benchmark, on a good connection. */
export const USUAL_BOOT = HOUR;

/** What untried hardware is taken to do. A `min_rate` of zero says nothing, so 30 stands in. */
export const leastRate = ({ min_rate }: { min_rate: number }): number => min_rate || 30;

export function pool(measures: readonly Measure[]): Measure {
  let total = 0;
  let weight = 0;
  for (const measure of measures) {
    total += measure.mean * measure.weight;
    weight += measure.weight;
  }
  return weight > 0 ? { mean: total / weight, weight } : UNMEASURED;
}

/** A few measurements move the estimate part of the way from the prior, and many all the way. */
export const shrink = (measure: Measure, prior: number, priorWeight: number): number =>
  pool([measure, { mean: prior, weight: priorWeight }]).mean;

export const meanOr = (measure: Measure | undefined, fallback: number): number =>
  measure && measure.weight > 0 ? measure.mean : fallback;

export const fleetWide = (measured: Measured, figure: keyof TrackRecord): Measure =>
  pool(Object.values(measured.gpus).map((record) => record[figure]));

/** Until a boot has been timed, assume one that leaves the objective within reach. */
export function typicalBoot(measured: Measured, objective: number): number {
  const assumed = Math.min(USUAL_BOOT, objective / 2);
  return meanOr(fleetWide(measured, 'boot_s'), assumed / SECOND) * SECOND;
}
