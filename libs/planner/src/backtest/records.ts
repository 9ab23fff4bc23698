import { gpuKey, type Measure, type Measured, type TrackRecord } from '../input';
import { pool, UNMEASURED } from '../offers/experience';
import type { Boot } from './fleet';
import type { Machine } from './market';

/** Each measurement leaves the earlier ones this much of their weight. */
const RECENCY = 0.9;

const BLANK: TrackRecord = {
  rate: UNMEASURED,
  boot_s: UNMEASURED,
  boot_failure: UNMEASURED,
  real_rate: UNMEASURED,
};

const updated = ({ mean, weight }: Measure, value: number): Measure =>
  pool([
    { mean, weight: weight * RECENCY },
    { mean: value, weight: 1 },
  ]);

function afterBoot(record: TrackRecord | undefined, { machine, outcome }: Boot): TrackRecord {
  const { rate, boot_s, boot_failure, real_rate } = record ?? BLANK;
  return {
    rate: outcome === 'failed' ? rate : updated(rate, machine.truth.rate),
    boot_s: outcome === 'running' ? updated(boot_s, machine.truth.boot_min * 60) : boot_s,
    boot_failure: updated(boot_failure, outcome === 'running' ? 0 : 1),
    real_rate,
  };
}

/** What a live fleet's log would have measured by now. */
export class Records implements Measured {
  readonly machines: Record<string, TrackRecord> = {};
  readonly gpus: Record<string, TrackRecord> = {};

  /** Failed benchmarks count towards a model's rate only until one of its machines passes. */
  noteModel(boot: Boot): void {
    const key = gpuKey(boot.machine);
    const record = this.gpus[key] ?? BLANK;
    const hasPassed = record.boot_s.weight > 0;
    const isFirstPass = !hasPassed && boot.outcome === 'running';
    const after = afterBoot(isFirstPass ? { ...record, rate: UNMEASURED } : record, boot);
    this.gpus[key] =
      hasPassed && boot.outcome === 'too_slow' ? { ...after, rate: record.rate } : after;
  }

  noteMachine(boot: Boot): void {
    const key = boot.machine.machine_id;
    this.machines[key] = afterBoot(this.machines[key], boot);
  }

  expectedRate(machine: Machine, minRate: number): number {
    const known = [this.machines[machine.machine_id], this.gpus[gpuKey(machine)]];
    return Math.max(
      minRate,
      known.find((record) => record && record.rate.weight > 0)?.rate.mean ?? 0,
    );
  }
}
