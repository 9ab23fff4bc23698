import { Rental, type Offer } from '..';

export const IMAGE = 'example/curio-cuzk:1';

export const offer = (id, more = {}): Offer => ({
  id,
  machine_id: id + 1000,
  host_id: 7,
  gpu_name: 'RTX 5090',
  num_gpus: 1,
  gpu_ram: 32_000,
  cpu_name: 'EPYC',
  cpu_ram: 256_000,
  cpu_cores_effective: 32,
  disk_space: 500,
  dph_base: 0.45,
  dph_total: 0.5,
  storage_cost: 0.144,
  inet_down: 900,
  inet_up: 900,
  inet_down_cost: 0,
  inet_up_cost: 0,
  reliability: 0.99,
  dlperf: 100,
  cuda_max_good: 13,
  driver_version: '580.1',
  geolocation: 'Norway, NO',
  verification: 'verified',
  end_date: null,
  ...more,
});

/** The status of a rental that has lost its GPUs, for whatever reason. */
export const OUTBID = {
  actual_status: 'exited',
  intended_status: 'stopped',
  cur_state: 'stopped',
  next_state: 'stopped',
};

export const rental = (vast_id, more = {}) =>
  Rental.parse({
    ...Object.fromEntries(Object.keys(Rental.shape).map((field) => [field, null])),
    vast_id,
    image: IMAGE,
    is_bid: false,
    actual_status: 'running',
    ...more,
  });
