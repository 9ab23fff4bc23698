import { diskDph, LEAST_BID, SECOND, type Instant, type Offer, type Quote } from '@drover/fleet';
import { MarketplaceError, type Terms } from '../marketplace';
import { matchesFilter } from './filter/match';
import { filterProblem, forSearch, parseFilter, type OfferFilter } from './filter/parse';
import { figure, identifier, isRow, real, text, type Row } from './row';

/** The operator's filter, and what a boot needs: a search prices the disk without requiring it. */
function filterOf({ filter, disk_gb, least_inet_down, except }: Terms): OfferFilter {
  const problem = filterProblem(filter);
  if (problem) throw new MarketplaceError('invalid', `The offer filter is wrong: ${problem}.`);
  const all = parseFilter(filter);
  for (const [field, least] of Object.entries({
    disk_space: disk_gb,
    inet_down: least_inet_down,
  })) {
    if (least) all[field] = { ...all[field], gte: Math.max(least, figure(all[field]?.gte) ?? 0) };
  }
  for (const [field, values] of Object.entries(except ?? {})) {
    const notin = [all[field]?.notin ?? [], values].flat();
    if (notin.length > 0) all[field] = { ...all[field], notin };
  }
  return all;
}

export const searchFilter = (terms: Terms): OfferFilter => forSearch(filterOf(terms));

/** The rows of a search that can be read and really meet the terms, cheapest first. */
export function offersIn(rows: readonly unknown[], terms: Terms, now: Instant): Offer[] {
  const filter = filterOf(terms);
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
    ? { status: 'quoted', offer, in_filter: meets(filterOf(terms), row, offer) }
    : {
        status: 'unavailable',
        reason: `vast.ai shows offer ${offerId} without a real price or GPU.`,
      };
}

/** Where the row has a field, what Drover read of it counts: a figure that is not real meets nothing. */
function meets(filter: OfferFilter, row: Row, offer: Offer): boolean {
  const read = Object.entries(offer).filter(([field]) => row[field] !== undefined);
  return matchesFilter(filter, { ...row, ...Object.fromEntries(read), dph_total: offer.dph_total });
}

function toOffer(row: Row, diskGb: number, now: Instant): Offer | null {
  const id = identifier(row.id);
  const machine_id = identifier(row.machine_id);
  const gpu_name = text(row.gpu_name);
  const num_gpus = real.gpus(row.num_gpus);
  const prices = pricesOf(row, diskGb);
  if (!id || !machine_id || !gpu_name || !num_gpus || !prices) return null;
  return {
    id,
    machine_id,
    host_id: identifier(row.host_id),
    gpu_name,
    num_gpus,
    gpu_ram: real.megabytes(row.gpu_ram),
    cpu_name: text(row.cpu_name),
    cpu_ram: real.megabytes(row.cpu_ram),
    cpu_cores_effective: real.small(row.cpu_cores_effective),
    disk_space: real.large(row.disk_space),
    ...prices,
    min_bid: real.dph(row.min_bid),
    inet_down: real.large(row.inet_down),
    inet_up: real.large(row.inet_up),
    reliability: real.fraction(row.reliability) ?? real.fraction(row.reliability2),
    dlperf: real.large(row.dlperf),
    cuda_max_good: real.small(row.cuda_max_good),
    driver_version: text(row.driver_version),
    geolocation: text(row.geolocation),
    verification: text(row.verification),
    end_date: endDateOf(row, now),
    gpu_mem_bw: real.large(row.gpu_mem_bw),
    gpu_lanes: real.small(row.gpu_lanes),
    pcie_bw: real.large(row.pcie_bw),
    compute_cap: real.small(row.compute_cap),
    cpu_cores: real.small(row.cpu_cores),
    cpu_ghz: real.small(row.cpu_ghz),
    disk_bw: real.large(row.disk_bw),
    host_run_time: real.seconds(row.host_run_time),
    country_code: text(row.country_code),
  };
}

/** Further apart than this, `end_date` and `duration` differ by more than clocks and delays do. */
const AGREE_WITHIN_S = 600;

/** Where the two disagree, the time left goes before the date, since it needs no shared clock. */
function endDateOf(row: Row, now: Instant): number | null {
  const [stated, duration] = [real.epochSeconds(row.end_date), real.seconds(row.duration)];
  if (duration === null) return stated;
  const derived = Math.round(now / SECOND + duration);
  return stated !== null && Math.abs(stated - derived) <= AGREE_WITHIN_S ? stated : derived;
}

/** A row may be priced for the default disk instead of ours, so the higher total counts. */
function pricesOf(row: Row, diskGb: number) {
  // A row of a search for bids has the floor in place of the on-demand price.
  if (row.is_bid === true) return null;
  const stated = {
    dph_total: real.dph(row.dph_total),
    dph_base: real.dph(row.dph_base),
    storage_cost: real.usdPerGbMonth(row.storage_cost),
    inet_down_cost: real.usdPerGb(row.inet_down_cost),
    inet_up_cost: real.usdPerGb(row.inet_up_cost),
  };
  // A price that is missing counts as nothing. One that cannot be real must not.
  const isUnreal = ([field, price]: [string, number | null]) =>
    price === null && (row[field] ?? null) !== null;
  if (Object.entries(stated).some(isUnreal)) return null;

  const storage_cost = stated.storage_cost ?? 0;
  const disk = diskDph({ storage_cost }, diskGb);
  const listed = stated.dph_total ?? 0;
  const dph_base = stated.dph_base ?? listed - disk;
  if (dph_base < LEAST_BID) return null;
  return { ...stated, dph_base, dph_total: Math.max(listed, dph_base + disk), storage_cost };
}
