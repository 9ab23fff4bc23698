import {
  bareRental,
  ImportedInstance,
  type Command,
  type KillCause,
  type RentalFacts,
} from '@drover/fleet';
import { amount, matching, oneOf, time, UnusableRow, whole, type Cells } from './cells';

export type InstanceRow = Command<'operator.import'>['instances'][number];

const LONGEST_REASON = 2000;
const DEFAULT_MIN_RATE = 50;

const uuid = matching('a uuid', /^[\w-]{1,64}$/);
const state = oneOf(ImportedInstance.shape.state.options);

/** vast-manager keeps only a sentence. Any other than these came from a person. */
const CAUSES: [RegExp, KillCause][] = [
  [/^bad host/, 'bad_host'],
  [/^bench_rate /, 'bench_failed'],
  [/^instance disappeared/, 'disappeared'],
  [/^(param fetch|benchmark) timeout/, 'timeout'],
];

export const RENTAL_COLUMNS = [
  ...['vast_id', 'host_id', 'machine_id', 'gpu_name', 'num_gpus', 'dph_total'],
  ...['geolocation', 'cpu_name', 'cpu_ram_mb', 'gpu_ram_mb', 'ssh_cmd', 'public_ip'],
];

export function instanceRow(cells: Cells, now: string): InstanceRow {
  const label = cells.text('label');
  if (label === null) throw new UnusableRow('label is empty');
  const row = {
    uuid: cells.required('uuid', uuid),
    label,
    runner_id: cells.required('runner_id', whole),
    state: cells.required('state', state),
    min_rate: cells.withFallback('min_rate', amount, DEFAULT_MIN_RATE),
    params_done_at: cells.optional('param_done_at', time),
    bench_done_at: cells.optional('bench_done_at', time),
    bench_rate: cells.optional('bench_rate', amount),
    rental: rentalIn(cells),
  };
  const earliest = row.params_done_at ?? row.bench_done_at ?? now;
  const registered_at = cells.withFallback('registered_at', time, earliest);
  if (row.state === 'killed') {
    const lastSeen = row.bench_done_at ?? row.params_done_at ?? registered_at;
    return { ...row, registered_at, kill: killIn(cells, lastSeen) };
  }
  // vast-manager lets a late benchmark bring a killed row back, and keeps the old reason on it.
  if (cells.raw('kill_reason') !== null) {
    cells.remarks.push(
      `it is ${row.state}, so its kill_reason ${cells.quoted('kill_reason')} is dropped`,
    );
  }
  return { ...row, registered_at, kill: null };
}

function killIn(cells: Cells, lastSeen: string): InstanceRow['kill'] {
  const reason = cells.text('kill_reason', LONGEST_REASON) ?? 'killed in vast-manager';
  const [, cause = 'manual'] = CAUSES.find(([pattern]) => pattern.test(reason)) ?? [];
  return { at: cells.withFallback('killed_at', time, lastSeen), cause, reason };
}

function rentalIn(cells: Cells): RentalFacts | null {
  // Go writes a zero for an id that vast.ai left out.
  const id = (column: string) => cells.optional(column, whole) || null;
  const vastId = id('vast_id');
  if (vastId === null) {
    const orphans = RENTAL_COLUMNS.slice(1).filter((column) => cells.raw(column) !== null);
    if (orphans.length > 0) cells.remarks.push(`with no vast_id, it loses ${orphans.join(', ')}`);
    return null;
  }
  return {
    ...bareRental(vastId),
    host_id: id('host_id'),
    machine_id: id('machine_id'),
    gpu_name: cells.text('gpu_name'),
    num_gpus: cells.optional('num_gpus', whole),
    dph_total: cells.optional('dph_total', amount),
    geolocation: cells.text('geolocation'),
    cpu_name: cells.text('cpu_name'),
    cpu_ram_mb: cells.optional('cpu_ram_mb', amount),
    gpu_ram_mb: cells.optional('gpu_ram_mb', amount),
    ssh_cmd: cells.text('ssh_cmd'),
    public_ip: cells.text('public_ip'),
  };
}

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
