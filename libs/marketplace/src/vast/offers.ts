import {
  diskDph,
  filterProblem,
  matchesFilter,
  parseFilter,
  SECOND,
  type Instant,
  type Offer,
  type OfferFilter,
  type Quote,
} from '@drover/fleet';
import type { Terms } from '../marketplace';
import { MarketplaceError } from '../marketplace-error';
import { figure, identifier, isRow, price, text, type Row } from './row';

/** The operator's filter, and room for the disk: a search prices the disk without requiring it. */
export function searchFilter({ filter, disk_gb }: Terms): OfferFilter {
  const problem = filterProblem(filter);
  if (problem) throw new MarketplaceError('invalid', `The offer filter is wrong: ${problem}.`);
  const parsed = parseFilter(filter);
  const gte = Math.max(disk_gb, figure(parsed.disk_space?.gte) ?? 0);
  return { ...parsed, disk_space: { ...parsed.disk_space, gte } };
}

/** The rows of a search that can be read and really meet the terms, cheapest first. */
export function offersIn(rows: readonly unknown[], terms: Terms, now: Instant): Offer[] {
  const filter = searchFilter(terms);
  const offers = new Map<number, Offer>();
  for (const row of rows.filter(isRow)) {
    const offer = toOffer(row, terms.disk_gb, now);
    if (offer && meets(filter, row, offer)) offers.set(offer.id, offer);
  }
  return [...offers.values()].sort((a, b) => a.dph_total - b.dph_total);
}

export function quoteIn(
  rows: readonly unknown[],
  offerId: number,
  terms: Terms,
  now: Instant,
): Quote {
  const row = rows.filter(isRow).find(({ id }) => identifier(id) === offerId);
  if (!row || row.rentable === false) return { status: 'gone' };
  const offer = toOffer(row, terms.disk_gb, now);
  return offer
    ? { status: 'quoted', offer, in_filter: meets(searchFilter(terms), row, offer) }
    : { status: 'unavailable', reason: `vast.ai shows offer ${offerId} without a price or a GPU.` };
}

const meets = (filter: OfferFilter, row: Row, { dph_total }: Offer): boolean =>
  matchesFilter(filter, { ...row, dph_total });

function toOffer(row: Row, diskGb: number, now: Instant): Offer | null {
  const id = identifier(row.id);
  const machine_id = identifier(row.machine_id);
  const gpu_name = text(row.gpu_name);
  const num_gpus = identifier(row.num_gpus);
  const prices = pricesOf(row, diskGb);
  if (!id || !machine_id || !gpu_name || !num_gpus || !prices) return null;
  return {
    id,
    machine_id,
    host_id: identifier(row.host_id),
    gpu_name,
    num_gpus,
    gpu_ram: figure(row.gpu_ram),
    cpu_name: text(row.cpu_name),
    cpu_ram: figure(row.cpu_ram),
    cpu_cores_effective: figure(row.cpu_cores_effective),
    disk_space: figure(row.disk_space),
    ...prices,
    inet_down: figure(row.inet_down),
    inet_up: figure(row.inet_up),
    inet_down_cost: price(row.inet_down_cost),
    inet_up_cost: price(row.inet_up_cost),
    reliability: figure(row.reliability) ?? figure(row.reliability2),
    dlperf: figure(row.dlperf),
    cuda_max_good: figure(row.cuda_max_good),
    driver_version: text(row.driver_version),
    geolocation: text(row.geolocation),
    verification: text(row.verification),
    end_date: endDateOf(row, now),
    gpu_mem_bw: figure(row.gpu_mem_bw),
    gpu_lanes: figure(row.gpu_lanes),
    pcie_bw: figure(row.pcie_bw),
    compute_cap: figure(row.compute_cap),
    cpu_cores: figure(row.cpu_cores),
    cpu_ghz: figure(row.cpu_ghz),
    disk_bw: figure(row.disk_bw),
    host_run_time: figure(row.host_run_time),
    country_code: text(row.country_code),
  };
}

/** Further apart than this, `end_date` and `duration` differ by more than clocks and delays do. */
const AGREE_WITHIN_S = 600;

/** Where the two disagree, the time left goes before the date, since it needs no shared clock. */
function endDateOf(row: Row, now: Instant): number | null {
  const [stated, duration] = [figure(row.end_date), figure(row.duration)];
  if (duration === null) return stated;
  const derived = Math.round(now / SECOND + duration);
  return stated !== null && Math.abs(stated - derived) <= AGREE_WITHIN_S ? stated : derived;
}

/** A row may be priced for the default disk instead of ours, so the higher total counts. */
function pricesOf(row: Row, diskGb: number) {
  const storage_cost = price(row.storage_cost) ?? 0;
  const disk = diskDph({ storage_cost }, diskGb);
  const listed = price(row.dph_total) ?? 0;
  const dph_base = price(row.dph_base) ?? listed - disk;
  if (dph_base <= 0) return null;
  return { dph_base, dph_total: Math.max(listed, dph_base + disk), storage_cost };
}
