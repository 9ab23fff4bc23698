import type { Command } from '@drover/fleet';
import { amount, matching, time, whole, type Cells } from './cells';
import { LONGEST_REASON } from './instance-row';

export type MachineRow = Command<'operator.import'>['machines'][number];

const machineId = matching('an id of up to 64 characters', /^.{1,64}$/s);

export const banRow = (cells: Cells, now: string): MachineRow => ({
  machine_id: cells.required('machine_id', machineId),
  ban: {
    reason: cells.text('reason', LONGEST_REASON) ?? '',
    at: cells.withFallback('added_at', time, now),
  },
  results: [],
});

export const resultRow = (cells: Cells, now: string): MachineRow => ({
  machine_id: String(cells.required('machine_id', whole)),
  ban: null,
  results: [
    {
      gpu_name: cells.text('gpu_name') ?? 'unknown',
      num_gpus: cells.withFallback('num_gpus', whole, 1),
      bench_rate: cells.required('bench_rate', amount),
      cpu_ram_mb: cells.optional('cpu_ram_mb', amount),
      measured_at: cells.withFallback('measured_at', time, now),
    },
  ],
});

/** One row for each machine, with its ban and all its results. */
export function byMachine(rows: MachineRow[]): MachineRow[] {
  const machines = new Map<string, MachineRow>();
  for (const { machine_id, ban, results } of rows) {
    const known = machines.get(machine_id);
    machines.set(machine_id, {
      machine_id,
      ban: known?.ban ?? ban,
      results: [...(known?.results ?? []), ...results],
    });
  }
  return [...machines.values()];
}
