import type { FleetEvent } from '../events';
import { rateIn } from './job-record';

/** A mean in which recent samples weigh more. `weight` is the number of samples that it is worth. */
export interface Estimate {
  mean: number;
  weight: number;
}

/** What has been measured of some hardware. A weight of zero means nothing yet. */
export interface TrackRecord {
  rate: Estimate;
  boot_s: Estimate;
  boot_failure: Estimate;
  real_rate: Estimate;
}

export type Sample = Partial<Record<keyof TrackRecord, number>>;

export interface Hardware {
  gpu_name: string | null;
  num_gpus: number | null;
}

export interface Measurement {
  gpu_name: string;
  num_gpus: number;
  machine_id: number | null;
  sample: Sample;
  /** Its rate is of proofs that Drover or Curio counted. Any other is the host's word. */
  delivered?: true;
}

const UNKNOWN: Estimate = { mean: 0, weight: 0 };
export const NO_RECORD: TrackRecord = {
  rate: UNKNOWN,
  boot_s: UNKNOWN,
  boot_failure: UNKNOWN,
  real_rate: UNKNOWN,
};

/** Fewer proofs than this say more about rounding than about speed. */
export const PROOFS_FOR_A_RATE = 3;

export const hardwareKey = ({ gpu_name, num_gpus }: Hardware): string =>
  `${num_gpus ?? 1}x ${gpu_name ?? 'unknown'}`;

export function withSample(record: TrackRecord, sample: Sample, memory: number): TrackRecord {
  const blend = (figure: keyof TrackRecord): Estimate => {
    const value = sample[figure];
    if (value === undefined) return record[figure];
    const weight = record[figure].weight * memory + 1;
    return { mean: record[figure].mean + (value - record[figure].mean) / weight, weight };
  };
  return {
    rate: blend('rate'),
    boot_s: blend('boot_s'),
    boot_failure: blend('boot_failure'),
    real_rate: blend('real_rate'),
  };
}

/** What an event says about how well some hardware works. */
export function measurementsIn(event: FleetEvent): Measurement[] {
  const of = (
    { gpu_name, num_gpus, machine_id }: Hardware & Pick<Measurement, 'machine_id'>,
    sample: Sample,
    more: Pick<Measurement, 'delivered'> = {},
  ): Measurement[] =>
    gpu_name === null ? [] : [{ gpu_name, num_gpus: num_gpus ?? 1, machine_id, sample, ...more }];

  switch (event.type) {
    case 'drover.instance.bench_done':
      return of(event.data, { rate: event.data.rate });
    case 'drover.instance.rented':
      return event.data.bench_rate === null ? [] : of(event.data, { rate: event.data.bench_rate });
    case 'drover.instance.running':
      if (event.data.from === 'draining') return [];
      return of(event.data, { boot_failure: 0, boot_s: event.data.boot_s ?? undefined });
    case 'drover.instance.killed': {
      const { fault, from, rate } = event.data;
      const failedToBoot = fault === 'machine' && from !== 'running' && from !== 'draining';
      return failedToBoot ? of(event.data, { boot_failure: 1, rate }) : [];
    }
    case 'drover.instance.usage':
      if (event.data.real_rate === null) return [];
      return of(event.data, { real_rate: event.data.real_rate });
    case 'drover.instance.results': {
      const real_rate = rateIn(event.data, PROOFS_FOR_A_RATE);
      return real_rate === null ? [] : of(event.data, { real_rate }, { delivered: true });
    }
    case 'drover.machine.imported': {
      const machine_id = Number(event.data.machine_id) || null;
      return event.data.results.flatMap((result) =>
        of({ ...result, machine_id }, { rate: result.bench_rate }),
      );
    }
    default:
      return [];
  }
}
