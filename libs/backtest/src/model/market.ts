import { DEFAULT_SETTINGS, diskDph, OVER_THE_FLOOR, type Offer } from '@drover/fleet';
import { logNormal, seeded } from './random';
import { MAX_WORKERS, PARAMS_GB, type Scenario } from './scenario';

/** An offer, with the truth about it that a renter learns only by renting. */
export interface Machine extends Offer {
  dlperf: number;
  truth: {
    rate: number;
    boot_min: number;
    boot_failure: number;
    /** What the model bills: for a launch, for an hour as a bid, and for an hour outbid. */
    traffic_usd: number;
    bid_dph: number;
    disk_dph: number;
  };
}

/** Invented models, relative to the scenario's worker. Proving gains little from a second GPU. */
const MODELS = [
  { gpu_name: 'Old', num_gpus: 1, price: 0.6, speed: 0.7, dlperf: 30 },
  { gpu_name: 'Mid', num_gpus: 1, price: 0.85, speed: 1, dlperf: 55 },
  { gpu_name: 'Mid', num_gpus: 2, price: 1.3, speed: 1.25, dlperf: 110 },
  { gpu_name: 'New', num_gpus: 1, price: 1.1, speed: 1.45, dlperf: 95 },
  { gpu_name: 'Datacentre', num_gpus: 1, price: 1.6, speed: 1.5, dlperf: 150 },
];
const MACHINES_PER_MODEL = 120;

/** The machines on offer, cheapest per hour first. Each one's id is its place. */
export function marketOf(scenario: Scenario): Machine[] {
  if (scenario.mixed_offers) return mixedMarket(scenario);
  return Array.from({ length: MAX_WORKERS }, (_, id) => plainMachine(id, scenario));
}

const UNSTATED = {
  ...{ host_id: null, gpu_ram: null, cpu_name: null, cpu_ram: null, cpu_cores_effective: null },
  ...{ disk_space: null, inet_down: null, inet_up: null, inet_up_cost: null },
  ...{ reliability: null, cuda_max_good: null, driver_version: null, geolocation: null },
  ...{ verification: null, end_date: null },
};

/** Its bid and its disk are in proportion to its price. `traffic_usd` is beside the boot cost. */
function plainMachine(id: number, scenario: Scenario, price = 1, traffic_usd = 0): Machine {
  const { dph, bid_dph, boot_cost } = scenario;
  const disk_dph = bid_dph === null ? 0 : scenario.disk_dph * price;
  // Bids have four decimals. What is left over goes with the disk, so the whole price is exact.
  const wholeBid = (bid_dph ?? dph) * price;
  const bid = Math.round((wholeBid - disk_dph) * 1e4) / 1e4;
  return {
    ...UNSTATED,
    id,
    machine_id: id,
    gpu_name: 'Standard',
    num_gpus: 1,
    dph_total: dph * price,
    dph_base: bid_dph === null ? dph * price : bid + (dph * price - wholeBid),
    min_bid: bid_dph === null ? null : bid / OVER_THE_FLOOR,
    storage_cost: disk_dph / diskDph({ storage_cost: 1 }, DEFAULT_SETTINGS.disk_gb),
    inet_down_cost: (boot_cost + traffic_usd) / PARAMS_GB,
    dlperf: 1,
    truth: {
      rate: scenario.worker_rate,
      boot_min: scenario.boot_min,
      boot_failure: scenario.boot_failures,
      traffic_usd: boot_cost + traffic_usd,
      bid_dph: wholeBid,
      disk_dph,
    },
  };
}

function mixedMarket(scenario: Scenario): Machine[] {
  const random = seeded(scenario.seed + 0x5eed);
  const models = MODELS.flatMap((model) => Array<typeof model>(MACHINES_PER_MODEL).fill(model));
  const machines = models.map(({ gpu_name, num_gpus, price, speed, dlperf }): Machine => {
    const inet_down = 1000 * logNormal(random, 0.5);
    const ownFailures = random() < 0.1 ? 0.6 : 0.03;
    const ownPrice = price * logNormal(random, 0.15);
    const plain = plainMachine(0, scenario, ownPrice, 0.5 * scenario.dph * random());
    return {
      ...plain,
      gpu_name,
      num_gpus,
      inet_down,
      dlperf: dlperf * logNormal(random, 0.05),
      truth: {
        ...plain.truth,
        rate: scenario.worker_rate * speed * logNormal(random, 0.2),
        // A third of a usual boot is the download.
        boot_min: Math.round((scenario.boot_min * (2 + 1000 / inet_down)) / 3),
        boot_failure: 1 - (1 - ownFailures) * (1 - scenario.boot_failures),
      },
    };
  });
  return machines
    .sort((a, b) => a.dph_total - b.dph_total)
    .map((machine, id) => ({ ...machine, id, machine_id: id }));
}
