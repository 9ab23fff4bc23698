import { MINUTE, type Offer } from '@drover/fleet';
import { Random } from '../random';

export type MachineFault =
  /** Stays `loading`, with a fatal status message. */
  | 'broken_pull'
  /** Stays `loading`, with an ordinary one. */
  | 'never_boots'
  | 'host_offline'
  | 'container_exit'
  /** The host's memory watchdog kills the prover again and again. The marketplace shows nothing. */
  | 'watchdog'
  | 'driver_crash'
  /** The prover dies, and its supervisor neither restarts it nor gives up. */
  | 'prover_down'
  /** The prover stays up and completes nothing. */
  | 'stuck'
  /** It answers every job with an error, or with a proof that is wrong. */
  | 'fails_jobs'
  | 'forges';

/** What a machine really does, which no offer reveals. Spans are in simulated time. */
export interface Behaviour {
  proofs_hr: number;
  pull_ms: number;
  params_ms: number;
  bench_ms: number;
  fault: MachineFault | null;
  /** From the end of the benchmark. */
  fault_after_ms: number;
  /** Its rent is charged at this multiple of its price. */
  overcharge: number;
}

/** One way to rent a host's machine. Several may share a `machine_id`; renting one takes them all. */
export interface Machine extends Behaviour, Omit<Offer, 'id' | 'dph_total' | 'min_bid'> {
  /** Changes each time the machine comes back on the market. */
  offer_id: number;
  /** The least bid that its host takes. */
  min_bid: number;
}

/** Healthy, and within the default offer filter. With 250 GB of disk it costs $0.50 an hour. */
export const ORDINARY_MACHINE: Omit<Machine, 'offer_id' | 'machine_id'> = {
  host_id: 900,
  gpu_name: 'RTX 4090',
  num_gpus: 1,
  gpu_ram: 24_564,
  cpu_name: 'AMD EPYC 7763 64-Core Processor',
  cpu_ram: 257_600,
  cpu_cores_effective: 64,
  disk_space: 900,
  dph_base: 0.45,
  min_bid: 0.27,
  storage_cost: 0.144,
  inet_down: 2000,
  inet_up: 900,
  inet_down_cost: 0.001,
  inet_up_cost: 0.001,
  reliability: 0.995,
  dlperf: 98,
  cuda_max_good: 13,
  driver_version: '580.95.05',
  geolocation: 'Texas, US',
  verification: 'verified',
  end_date: null,
  proofs_hr: 65,
  pull_ms: 5 * MINUTE,
  params_ms: 10 * MINUTE,
  bench_ms: 10 * MINUTE,
  fault: null,
  fault_after_ms: 60 * MINUTE,
  overcharge: 1,
};

/** The prices and speeds are made up. */
const GPUS = [
  { gpu_name: 'RTX 4090', gpu_ram: 24_564, dlperf: 98, dph: 0.44, proofs_hr: 66 },
  { gpu_name: 'RTX 5090', gpu_ram: 32_607, dlperf: 190, dph: 0.64, proofs_hr: 92 },
  { gpu_name: 'RTX 5070 Ti', gpu_ram: 16_303, dlperf: 70, dph: 0.38, proofs_hr: 58 },
  { gpu_name: 'RTX 3090', gpu_ram: 24_576, dlperf: 44, dph: 0.3, proofs_hr: 41 },
  { gpu_name: 'L40S', gpu_ram: 46_068, dlperf: 105, dph: 0.68, proofs_hr: 74 },
] as const;

const CPUS = [
  { cpu_name: 'AMD EPYC 7763 64-Core Processor', cpu_cores_effective: 64 },
  { cpu_name: 'AMD EPYC 9654 96-Core Processor', cpu_cores_effective: 96 },
  { cpu_name: 'Xeon Gold 6430', cpu_cores_effective: 32 },
] as const;

const PLACES = [
  'Texas, US',
  'Quebec, CA',
  'Norway, NO',
  'Poland, PL',
  'Japan, JP',
  ', US',
] as const;

const FAULTS = [
  'broken_pull',
  'host_offline',
  'container_exit',
  'watchdog',
  'driver_crash',
  'fails_jobs',
  'forges',
] as const;

/** PoRep's parameters. */
const PARAMS_MEGABITS = 47.3 * 8000;

/** A machine within the default offer filter. With the given chance it is too slow, or faulty. */
export function randomMachine(random: Random, faultChance = 0.2): Partial<Machine> {
  const { dph, proofs_hr, ...gpu } = random.pick(GPUS);
  const inet_down = Math.round(random.between(1200, 6000));
  const machine = {
    ...gpu,
    ...random.pick(CPUS),
    host_id: Math.floor(random.between(1000, 9000)),
    cpu_ram: random.pick([257_600, 322_000, 386_900, 515_800]),
    disk_space: Math.round(random.between(400, 2000)),
    dph_base: round(dph * random.between(0.88, 1.18), 3),
    storage_cost: round(random.between(0.08, 0.2), 2),
    inet_down,
    inet_up: Math.round(inet_down * random.between(0.3, 0.9)),
    inet_down_cost: round(random.between(0, 0.002), 4),
    reliability: round(random.between(0.97, 0.999), 4),
    geolocation: random.pick(PLACES),
    proofs_hr: round(proofs_hr * random.between(0.85, 1.12), 1),
    pull_ms: random.between(2, 7) * MINUTE,
    params_ms: (PARAMS_MEGABITS / inet_down) * 1000,
    bench_ms: random.between(4, 8) * MINUTE,
  };
  // Each host has its own discount for bids, and a few have none.
  const min_bid = round(machine.dph_base * new Random(machine.host_id).between(0.4, 1.05), 3);
  return { ...machine, min_bid, ...(random.chance(faultChance) && randomFault(random)) };
}

/** The same machine with so many GPUs. */
export const withGpus = (machine: Partial<Machine>, num_gpus: number): Partial<Machine> => ({
  ...machine,
  num_gpus,
  dph_base: round(num_gpus * (machine.dph_base ?? 0), 3),
  min_bid: round(num_gpus * (machine.min_bid ?? 0), 3),
  proofs_hr: round(num_gpus * (machine.proofs_hr ?? 0), 1),
});

function randomFault(random: Random): Partial<Behaviour> {
  return random.chance(0.35)
    ? { proofs_hr: round(random.between(9, 24), 1) }
    : { fault: random.pick(FAULTS), fault_after_ms: random.between(30, 180) * MINUTE };
}

const round = (value: number, digits: number): number => Number(value.toFixed(digits));
