import { z } from 'zod';

const figure = z.number().nullable();
const text = z.string().nullable();

/** What seldom changes about a rented instance, and is therefore worth an event. */
export const RentalFacts = z.object({
  vast_id: z.number(),
  machine_id: figure,
  host_id: figure,
  gpu_name: text,
  num_gpus: figure,
  dph_total: figure,
  disk_dph: figure.describe('The part of dph_total that pays for the disk'),
  inet_down_cost: figure.describe('Dollars per GB'),
  start_date: figure.describe('Epoch seconds'),
  end_date: figure.describe('When the contract ends, in epoch seconds'),
  geolocation: text,
  cpu_name: text,
  cpu_ram_mb: figure,
  gpu_ram_mb: figure,
  ssh_cmd: text,
  public_ip: text,
  token_sha256: text.optional().describe('Of the token that its worker was given, in base64url'),
});
export type RentalFacts = z.infer<typeof RentalFacts>;

/** An instance as the marketplace shows it at one moment, less every field that holds a secret. */
export const Rental = RentalFacts.extend({
  label: text,
  image: text,
  min_rate: figure.optional().describe('The benchmark gate that its launch set'),
  worker_url: text.optional().describe('The origin that its worker was told to report to'),
  actual_status: text,
  intended_status: text,
  cur_state: text,
  next_state: text,
  status_msg: text,
  cpu_util: figure,
  gpu_util: figure,
  gpu_temp: figure,
  gpu_mem_bw: figure,
  gpu_frac: figure,
  cuda_version: figure,
  driver_version: text,
  inet_down_mbps: figure,
  inet_up_mbps: figure,
  mem_usage_gb: figure,
  mem_limit_gb: figure,
  disk_space_gb: figure,
  reliability: figure,
});
export type Rental = z.infer<typeof Rental>;

export const BilledAs = z
  .enum(['loading', 'running', 'stopped', 'offline'])
  .describe('Only a running rental pays for its GPUs. The others pay for the disk, unless offline');
export type BilledAs = z.infer<typeof BilledAs>;

/** A rental of which only the id is known so far. */
export const bareRental = (vast_id: number): RentalFacts => ({
  vast_id,
  machine_id: null,
  host_id: null,
  gpu_name: null,
  num_gpus: null,
  dph_total: null,
  disk_dph: null,
  inet_down_cost: null,
  start_date: null,
  end_date: null,
  geolocation: null,
  cpu_name: null,
  cpu_ram_mb: null,
  gpu_ram_mb: null,
  ssh_cmd: null,
  public_ip: null,
});

/** A whole listing of the account. */
export const Listing = z.object({
  started_at: z.number().describe('When its first page was asked for, in epoch milliseconds'),
  rentals: z.array(Rental),
});
export type Listing = z.infer<typeof Listing>;
