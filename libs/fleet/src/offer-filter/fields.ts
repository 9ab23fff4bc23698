/** What vast.ai's own client searches by, and what else its offers carry. */
export const FIELDS: readonly string[] = `
  ask_contract_id avail_vol_ask_id avail_vol_dph avail_vol_size bundle_id bundled_results bw_nvlink
  cluster_id compute_cap country_code cpu_arch cpu_cores cpu_cores_effective cpu_ghz cpu_name
  cpu_ram credit_discount_max cuda_max_good datacenter direct_port_count discount_rate
  discounted_dph_total discounted_hourly disk_bw disk_name disk_space dlperf dlperf_per_dphtotal
  dph_base dph_total dph_total_adj driver_vers driver_version duration end_date
  expected_reliability external flops_per_dphtotal geolocation geolocode gpu_arch
  gpu_display_active gpu_frac gpu_lanes gpu_max_power gpu_max_temp gpu_mem_bw gpu_name gpu_ram
  gpu_total_ram has_avx host_id host_run_time hosting_type hostname inet_down inet_down_cost
  inet_up inet_up_cost internet_down_cost_per_tb internet_up_cost_per_tb is_bid is_vm_deverified
  logo machine_id min_bid mobo_name num_gpus nw_disk_avg_bw nw_disk_max_bw nw_disk_min_bw
  os_version pci_gen pcie_bw public_ipaddr reliability reliability2 reliability_mult rentable
  rented resource_type rn score sla_broker_rate sla_r_claim sla_sigma_x start_date static_ip
  storage_cost storage_total_cost target_reliability time_remaining time_remaining_isbid
  total_flops ubuntu_version vericode verification verified vms_enabled vram_costperhour webpage`
  .trim()
  .split(/\s+/);

export const ALIASES = new Map([
  ['dph', 'dph_total'],
  ['cuda_vers', 'cuda_max_good'],
  ['dlperf_usd', 'dlperf_per_dphtotal'],
  ['flops_usd', 'flops_per_dphtotal'],
  ['display_active', 'gpu_display_active'],
  // A search by `id` finds nothing.
  ['id', 'ask_contract_id'],
]);

const MOST_SLIPS = 2;

/** The name that this one is likely a misspelling of. */
export const nearestField = (name: string): string | undefined =>
  [...ALIASES.keys(), ...FIELDS]
    .map((field) => ({ field, slips: editDistance(name, field) }))
    .filter(({ field, slips }) => slips <= MOST_SLIPS && slips < field.length / 2)
    .sort((a, b) => a.slips - b.slips)[0]?.field;

function editDistance(from: string, to: string): number {
  let costs = Array.from({ length: to.length + 1 }, (_, length) => length);
  for (const letter of from) {
    let [diagonal, left] = [Infinity, Infinity];
    costs = costs.map((above, at) => {
      left = Math.min(above + 1, left + 1, diagonal + (letter === to[at - 1] ? 0 : 1));
      diagonal = above;
      return left;
    });
  }
  return costs.at(-1) ?? 0;
}
