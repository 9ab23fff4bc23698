import {
  hardwareKey,
  machineRecordWith,
  modelWith,
  rateAboveGate,
  recordedRate,
  type Measurement,
  type ModelRecord,
  type TrackRecord,
} from '@drover/fleet';
import type { Measured } from '../input';
import type { Boot } from './fleet';
import type { Machine } from './market';

/** A worker that runs goes on to deliver proofs at its true rate. */
function measurementOf({ machine, outcome }: Boot): Measurement {
  const { gpu_name, num_gpus, machine_id, truth } = machine;
  const hardware = { gpu_name, num_gpus, machine_id };
  const { rate, boot_min } = truth;
  return outcome === 'running'
    ? { ...hardware, delivered: true, sample: { rate, boot_s: boot_min * 60, boot_failure: 0 } }
    : { ...hardware, sample: { rate: outcome === 'failed' ? undefined : rate, boot_failure: 1 } };
}

/** What a live fleet's log would have measured by now. */
export class Records implements Measured {
  readonly machines: Record<string, TrackRecord> = {};
  readonly gpus: Record<string, ModelRecord> = {};

  noteModel(boot: Boot): void {
    const key = hardwareKey(boot.machine);
    this.gpus[key] = modelWith(this.gpus[key], measurementOf(boot));
  }

  noteMachine(boot: Boot): void {
    const key = boot.machine.machine_id;
    this.machines[key] = machineRecordWith(this.machines[key], measurementOf(boot).sample);
  }

  expectedRate(machine: Machine, minRate: number): number {
    const known = recordedRate(this.machines[machine.machine_id], this.gpus[hardwareKey(machine)]);
    return rateAboveGate(known, minRate);
  }
}
