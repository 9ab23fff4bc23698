import { z } from 'zod';

const figure = z.number().nullable();
const text = z.string().nullable();

/** A machine that can be rented, in vast.ai's names and units. Null means that it did not say. */
export const Offer = z.object({
  id: z.number(),
  machine_id: z.number(),
  host_id: figure,
  gpu_name: z.string(),
  num_gpus: z.number(),
  gpu_ram: figure.describe('MB for each GPU'),
  cpu_name: text,
  cpu_ram: figure.describe('MB'),
  cpu_cores_effective: figure,
  disk_space: figure.describe('GB'),
  dph_base: z.number().describe('Dollars per hour without disk'),
  dph_total: z.number().describe('Dollars per hour with the disk that was asked for'),
  storage_cost: z.number().describe('Dollars per GB and month'),
  inet_down: figure.describe('Mbit/s'),
  inet_up: figure.describe('Mbit/s'),
  inet_down_cost: figure.describe('Dollars per GB'),
  inet_up_cost: figure.describe('Dollars per GB'),
  reliability: figure,
  dlperf: figure,
  cuda_max_good: figure,
  driver_version: text,
  geolocation: text,
  verification: text,
  end_date: figure.describe('When the contract ends, in epoch seconds'),
  min_bid: figure.optional().describe('The least bid for its GPUs, in dollars per hour'),
  // For people alone: no rule or estimate reads these.
  gpu_mem_bw: figure.optional().describe('GB/s'),
  gpu_lanes: figure.optional(),
  pcie_bw: figure.optional().describe('GB/s'),
  compute_cap: figure.optional(),
  cpu_cores: figure.optional().describe('Of the whole machine'),
  cpu_ghz: figure.optional(),
  disk_bw: figure.optional().describe('MB/s'),
  host_run_time: figure.optional().describe('Seconds'),
  country_code: text.optional(),
});
export type Offer = z.infer<typeof Offer>;

const HOURS_IN_BILLED_MONTH = 720;

export const diskDph = (offer: Pick<Offer, 'storage_cost'>, diskGb: number): number =>
  (offer.storage_cost * diskGb) / HOURS_IN_BILLED_MONTH;

/** Its hourly price with this bid for the GPUs, or on demand. No bid pays more than that. */
export const dphWithBid = ({ dph_total, dph_base }: Offer, bid = Infinity): number =>
  dph_total - Math.max(0, dph_base - bid);

/** The marketplace's answer to "what would this offer cost, with this much disk?" */
export type Quote =
  | { status: 'quoted'; offer: Offer; in_filter: boolean }
  | { status: 'gone' }
  | { status: 'unavailable'; reason: string }
  | { status: 'unconfigured'; code: 'no_api_key' | 'no_public_url'; reason: string };
