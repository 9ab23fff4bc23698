import { MINUTE, type Offer } from '@drover/fleet';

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
}

/** One way to rent a host's machine. Several may share a `machine_id`; renting one takes them all. */
export interface Machine extends Behaviour, Omit<Offer, 'id' | 'dph_total'> {
  /** Changes each time the machine comes back on the market. */
  offer_id: number;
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
};
