/** Everything about a replay but its demand. Times are whole minutes. */
export interface Scenario {
  /** Proofs per hour. */
  worker_rate: number;
  dph: number;
  boot_min: number;
  wait_slo_min: number;
  /** The share of boots that are paid for in full and yield no worker. */
  boot_failures: number;
  /** The mean hours that a worker runs before it dies. Null for never. */
  lifetime_h: number | null;
  /** Launches per 15 minutes. Null for no limit. */
  launch_limit: number | null;
  /** Rent from a made-up market of unlike machines, in place of identical workers. */
  mixed_offers: boolean;
  /** Dollars of traffic at each launch. */
  boot_cost: number;
  /** How far ahead a policy is told the arrivals. */
  notice_min: number;
  /** The whole price of a bid, with its disk. Null if bids are not on offer. */
  bid_dph: number | null;
  /** How often an hour a booting or running bid is outbid. */
  evictions: number;
  /** The mean time until it resumes. */
  outbid_for_min: number;
  /** What it costs meanwhile. */
  disk_dph: number;
  /** From resuming to serving, unless more than this is left of its boot. */
  restart_min: number;
  seed: number;
}

export const DEFAULT_SCENARIO: Scenario = {
  worker_rate: 50,
  dph: 0.6,
  boot_min: 60,
  wait_slo_min: 120,
  boot_failures: 0,
  lifetime_h: null,
  launch_limit: null,
  mixed_offers: false,
  boot_cost: 0,
  notice_min: 0,
  bid_dph: null,
  evictions: 0,
  outbid_for_min: 120,
  disk_dph: 0.03,
  restart_min: 10,
  seed: 1,
};

export const MAX_WORKERS = 500;
export const WARM_UP_MIN = 1440;
export const ON_TIME_GOAL = 0.95;
export const PARAMS_GB = 144;

/** The benchmark's pass mark, in the ratio of Drover's default to the default worker. */
export const minRate = ({ worker_rate }: Scenario): number => 0.6 * worker_rate;

/** Spreads each bucket evenly over its minutes, scaled to `meanRate` proofs per hour if given. */
export function perMinute(
  counts: readonly number[],
  bucketMin: number,
  meanRate?: number,
): Float64Array {
  const minutes = new Float64Array(counts.length * bucketMin);
  const total = counts.reduce((sum, count) => sum + count, 0);
  const scale =
    meanRate === undefined || total === 0 ? 1 : (meanRate * minutes.length) / 60 / total;
  counts.forEach((count, bucket) => {
    minutes.fill((count * scale) / bucketMin, bucket * bucketMin, (bucket + 1) * bucketMin);
  });
  return minutes;
}
