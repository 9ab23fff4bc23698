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

/** One machine's latest figure, in proofs per hour. `failed` is a benchmark under its gate. */
interface Speed {
  machine_id: number | null;
  rate: number;
  source: 'failed' | 'claimed' | 'delivered';
}

/** Of one GPU model and count. Its `rate` is the median of `speeds`, which no one liar moves. */
export interface ModelRecord extends TrackRecord {
  speeds?: readonly Speed[];
}

/** By `hardwareKey`. */
export type Models = Readonly<Record<string, ModelRecord>>;

const MACHINES_KEPT = 15;
/** A model's record rests on many machines, so it forgets more slowly than a machine's. */
const MODEL_MEMORY = 0.9;

export const evolveModels = (models: Models, event: FleetEvent): Models =>
  measurementsIn(event).reduce((evolved, measurement) => {
    const key = hardwareKey(measurement);
    return { ...evolved, [key]: modelWith(evolved[key], measurement) };
  }, models);

function modelWith(known: ModelRecord | undefined, measurement: Measurement): ModelRecord {
  const before: ModelRecord = known ?? NO_RECORD;
  const { real_rate } = measurement.sample;
  const speeds = speedsWith(before.speeds ?? [], measurement);
  const best = bestDelivered(speeds) ?? Infinity;
  const mean = lowerMedian(speeds.map(({ rate }) => Math.min(rate, best)));
  const rate = { mean, weight: speeds.length };
  const believed = real_rate && Math.min(real_rate, mostBelieved({ rate, speeds }));
  const sample = { ...measurement.sample, real_rate: believed };
  return { ...withSample(before, sample, MODEL_MEMORY), rate, speeds };
}

/** The most that a claim counts for: the best that the model has delivered, or else its median. */
export function mostBelieved(model: Pick<ModelRecord, 'rate' | 'speeds'> | undefined): number {
  if (!model || model.rate.weight === 0) return Infinity;
  return bestDelivered(model.speeds ?? []) ?? model.rate.mean;
}

/** Of two, the lower, since a host gains only by claiming more. */
export const lowerMedian = (values: number[]): number =>
  values.toSorted((a, b) => a - b)[Math.floor((values.length - 1) / 2)] ?? 0;

function bestDelivered(speeds: readonly Speed[]): number | null {
  const rates = speeds.filter(({ source }) => source === 'delivered').map(({ rate }) => rate);
  return rates.length > 0 ? Math.max(...rates) : null;
}

/** Machines that fail the gate do not stay. They stand for the model only until one passes. */
function speedsWith(speeds: readonly Speed[], measurement: Measurement): readonly Speed[] {
  const { machine_id, sample, delivered } = measurement;
  const rate = sample.real_rate ?? sample.rate;
  if (rate === undefined) return speeds;
  const source = delivered ? 'delivered' : sample.boot_failure === 1 ? 'failed' : 'claimed';
  const passed = speeds.filter((speed) => speed.source !== 'failed');
  const earlier = speeds.find((speed) => speed.machine_id === machine_id);
  const wasDelivered = earlier?.source === 'delivered';
  if (source === 'failed' ? passed.length > 0 : wasDelivered && !delivered) return speeds;
  const others = (source === 'failed' ? speeds : passed).filter((speed) => speed !== earlier);
  // One period holds too few proofs to stand alone.
  const latest = {
    machine_id,
    rate: wasDelivered ? (earlier.rate + rate) / 2 : rate,
    source,
  } as const;
  return [...others, latest].slice(-MACHINES_KEPT);
}
