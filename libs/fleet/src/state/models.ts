import type { FleetEvent } from '../events';
import {
  hardwareKey,
  measurementsIn,
  NO_RECORD,
  withSample,
  type Measurement,
  type TrackRecord,
} from './track-record';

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
