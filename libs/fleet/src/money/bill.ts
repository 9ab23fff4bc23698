import { HOUR, SECOND, type Instant } from '../model/time';
import type { Instance } from '../state/instance';

/** Dollars, split in two ways that each add up to `total`. */
export interface Bill {
  total: number;
  by_state: { booting: number; working: number; idle: number; failed: number };
  by_item: { gpu: number; disk: number; traffic: number };
}

/**
 * What an instance cost between two times. The full price is counted from the create call until
 * the rental is confirmed gone, although vast.ai may charge less while an image loads.
 */
export function spentBetween(instance: Instance, from: Instant, to: Instant): number {
  const traffic = bootTrafficBetween(instance, from, to) + jobTrafficBetween(instance, from, to);
  return rentBetween(instance, from, to) + traffic;
}

/** Its whole bill until `now`. */
export function billOf(instance: Instance, now: Instant): Bill {
  const { running_at, kill, usage, rental, dph } = instance;
  const rent = rentBetween(instance, 0, now);
  const bootTraffic = bootTrafficBetween(instance, 0, now);
  const jobTraffic = jobTrafficBetween(instance, 0, now);
  const traffic = bootTraffic + jobTraffic;
  const killedAt = kill?.at ?? now;
  const boot = rentBetween(instance, 0, running_at ?? killedAt) + bootTraffic;
  const service = running_at === null ? 0 : rentBetween(instance, running_at, killedAt);
  const idle = Math.min(service, (dph * usage.idle_s * SECOND) / HOUR);
  const afterKill = rentBetween(instance, killedAt, now);
  const neverWorked = kill !== null && running_at === null;
  const disk = dph > 0 ? rent * Math.min(1, (rental?.disk_dph ?? 0) / dph) : 0;
  return {
    total: rent + traffic,
    by_state: {
      booting: neverWorked ? 0 : boot,
      working: service - idle + jobTraffic,
      idle: idle + (neverWorked || kill?.fault ? 0 : afterKill),
      failed: (neverWorked ? boot : 0) + (neverWorked || kill?.fault ? afterKill : 0),
    },
    by_item: { gpu: rent - disk, disk, traffic },
  };
}

/** The most that it may have cost besides, in a time when nobody saw whether it still ran. */
export function unknownBetween(instance: Instance, from: Instant, to: Instant): number {
  const { last_seen } = instance;
  if (last_seen === null) return 0;
  return rentBetween({ ...instance, last_seen: null }, Math.max(from, last_seen), to);
}

function rentBetween(instance: Instance, from: Instant, to: Instant): number {
  const { billed_from, last_seen, ended_at, dph } = instance;
  if (billed_from === null) return 0;
  const end = Math.min(to, last_seen ?? ended_at ?? to);
  return (dph * Math.max(0, end - Math.max(from, billed_from))) / HOUR;
}

/** The download of the parameters begins with registration, and is booked then. */
function bootTrafficBetween(
  { launch, registered_at }: Instance,
  from: Instant,
  to: Instant,
): number {
  const booked = registered_at !== null && from < registered_at && registered_at <= to;
  return booked ? (launch?.traffic_usd ?? 0) : 0;
}

/** The jobs' inputs are known by period. They are spread evenly over the time in service. */
function jobTrafficBetween(instance: Instance, from: Instant, to: Instant): number {
  const { jobs, rental, running_at, kill } = instance;
  if (!jobs?.period || running_at === null) return 0;
  const end = Math.max(running_at + 1, Math.min(jobs.period.until, kill?.at ?? Infinity));
  const share = Math.max(0, Math.min(to, end) - Math.max(from, running_at)) / (end - running_at);
  return share * jobs.traffic_gb * (rental?.inet_down_cost ?? 0);
}
