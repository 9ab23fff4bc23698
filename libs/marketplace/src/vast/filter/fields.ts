import { distance } from 'fastest-levenshtein';
import * as kind from './values';

const names = (list: string): string[] => list.trim().split(/\s+/);
const all = (list: string, of: kind.Kind) => names(list).map((name) => [name, of] as const);

const FREE_TEXT = `cpu_name disk_name hostname logo mobo_name public_ipaddr resource_type
  time_remaining time_remaining_isbid webpage`;

/** What vast.ai's own client searches by, and what else its offers carry. */
export const FIELDS: ReadonlyMap<string, kind.Kind> = new Map([
  ...all(
    `ask_contract_id avail_vol_ask_id avail_vol_dph avail_vol_size bundle_id bundled_results
    bw_nvlink cluster_id cpu_cores cpu_cores_effective credit_discount_max direct_port_count
    discount_rate discounted_dph_total discounted_hourly disk_bw disk_space dlperf
    dlperf_per_dphtotal dph_base dph_total dph_total_adj flops_per_dphtotal geolocode gpu_lanes
    gpu_max_power gpu_max_temp gpu_mem_bw host_id hosting_type inet_down inet_down_cost inet_up
    inet_up_cost internet_down_cost_per_tb internet_up_cost_per_tb machine_id min_bid num_gpus
    nw_disk_avg_bw nw_disk_max_bw nw_disk_min_bw os_version pci_gen pcie_bw rn score
    sla_broker_rate sla_r_claim sla_sigma_x storage_cost storage_total_cost total_flops vericode
    vram_costperhour`,
    kind.number(),
  ),
  ...all(
    'expected_reliability gpu_frac reliability reliability2 reliability_mult target_reliability',
    kind.number('a number from 0 to 1', { most: 1 }),
  ),
  ...all('end_date start_date', kind.number('epoch seconds', { least: 1e9, most: 1e10 })),
  ...all(
    `datacenter external gpu_display_active has_avx is_bid is_vm_deverified rentable rented
    static_ip verified vms_enabled`,
    kind.flag,
  ),
  ...all(FREE_TEXT, kind.words),
  ['compute_cap', kind.number('a number such as 860, for 8.6', { least: 100 })],
  ['cpu_arch', kind.oneOf('amd64', 'arm64')],
  ['cpu_ghz', kind.number('a number of GHz', { most: 100 })],
  ['cpu_ram', kind.memory(15_000)],
  ['cuda_max_good', kind.number('a version such as 12.8', { most: 100 })],
  ['driver_version', kind.driver],
  ['duration', kind.number('a number of days', { most: 3599, unit: 86_400 })],
  ['geolocation', kind.country],
  ['gpu_arch', kind.oneOf('nvidia', 'amd')],
  ['gpu_name', kind.gpuName],
  ['gpu_ram', kind.memory(1000)],
  ['gpu_total_ram', kind.memory(7000)],
  ['verification', kind.oneOf('verified', 'unverified', 'deverified')],
]);

/**
 * Drover alone checks these. vast.ai ignores `rented`, and for the rest it would have to be sent
 * the very text that a host wrote.
 */
export const CHECKED_LOCALLY: ReadonlySet<string> = new Set(
  names(`${FREE_TEXT} os_version rented`),
);

export const ALIASES = new Map([
  ['dph', 'dph_total'],
  ['cuda_vers', 'cuda_max_good'],
  ['dlperf_usd', 'dlperf_per_dphtotal'],
  ['flops_usd', 'flops_per_dphtotal'],
  ['display_active', 'gpu_display_active'],
  ['country_code', 'geolocation'],
  ['driver_vers', 'driver_version'],
  ['ubuntu_version', 'os_version'],
  // A search by `id` finds nothing.
  ['id', 'ask_contract_id'],
]);

const MOST_EDITS = 2;

/** The name that this one is likely a misspelling of. */
export const nearestField = (name: string): string | undefined =>
  [...ALIASES.keys(), ...FIELDS.keys()]
    .map((field) => ({ field, edits: distance(name, field) }))
    .filter(({ field, edits }) => edits <= MOST_EDITS && edits < field.length / 2)
    .sort((a, b) => a.edits - b.edits)[0]?.field;
