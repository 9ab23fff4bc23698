import { isBooting, isSuspended, type Instance } from '../state/instance';
import { rateIn } from '../state/job-record';
import type { Machine } from '../state/machine';
import { hardwareKey, type Hardware, type Models } from '../state/track-record';
import { sum } from './budget';

/** What a rate is estimated from. A `Fleet` is one; the read model makes another. */
export interface Experience {
  machines: { get(machineId: string): Machine | undefined };
  models: Models;
  settings: { min_rate: number };
}

export interface Capacity {
  capacity_proofs_hr: number;
  /** With everything that is still booting. */
  projected_proofs_hr: number;
}

/**
 * What that machine, else that GPU model and count, has measured before. Never less than the
 * benchmark gate, because a slower machine does not stay.
 */
export function expectedRate(
  { machines, models, settings }: Experience,
  hardware: Hardware & { machine_id: number | null },
  minRate = settings.min_rate,
): number {
  const key = hardwareKey(hardware);
  const records = [machines.get(String(hardware.machine_id))?.results[key], models[key]];
  const measured = records.find((record) => record && record.rate.weight > 0);
  return Math.max(measured?.rate.mean ?? 0, minRate);
}

/** So many settled proofs say more than the benchmark, which is the host's word. */
const PROOFS_OVER_A_BENCHMARK = 10;

export function rateOf(experience: Experience, instance: Instance): number {
  if (isSuspended(instance)) return 0;
  const { jobs, bench_rate, min_rate } = instance;
  const measured = jobs && jobs.done >= PROOFS_OVER_A_BENCHMARK ? rateIn(jobs.recent) : null;
  return measured ?? bench_rate ?? expectedRate(experience, instance, min_rate);
}

export function capacityOf(experience: Experience, instances: Iterable<Instance>): Capacity {
  const all = [...instances];
  const rates = (some: Instance[]) => sum(some.map((instance) => rateOf(experience, instance)));
  const running = rates(all.filter(({ state }) => state === 'running'));
  return {
    capacity_proofs_hr: running,
    projected_proofs_hr: running + rates(all.filter(isBooting)),
  };
}
