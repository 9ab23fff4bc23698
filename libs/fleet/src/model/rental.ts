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
  is_bid: z.boolean().optional(),
  dph_base: figure.optional().describe('Dollars per hour for its GPUs: the bid, if it is one'),
  min_bid: figure.optional().describe("The least bid for its GPUs. It may echo Drover's own"),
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
export function bareRental(vast_id: number): RentalFacts {
  const { token_sha256, ...fields } = RentalFacts.shape;
  const unknown = Object.fromEntries(Object.keys(fields).map((field) => [field, null]));
  return { ...unknown, vast_id } as RentalFacts;
}

/** A whole listing of the account. */
export const Listing = z.object({
  started_at: z.number().describe('When its first page was asked for, in epoch milliseconds'),
  rentals: z.array(Rental),
});
export type Listing = z.infer<typeof Listing>;

const OUR_LABEL = /^drover-([0-9a-z]+)-([0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12})$/;

/** The label on the marketplace: a second record of each launch, in case the log loses one. */
export const rentalLabel = (fleetId: string, uuid: string): string => `drover-${fleetId}-${uuid}`;

export function parseRentalLabel(label: string | null): { fleet_id: string; uuid: string } | null {
  const [, fleet_id, uuid] = OUR_LABEL.exec(label ?? '') ?? [];
  return fleet_id && uuid ? { fleet_id, uuid } : null;
}

/** The rental that a worker says it runs on: vast.ai calls its containers `C.<id>`. */
export function claimedVastId(label: string): number | null {
  const [, id] = /^C\.(\d{1,15})$/.exec(label) ?? [];
  return id ? Number(id) : null;
}
