import type { FleetEvent } from '../events';
import type { Fault } from '../model/lifecycle';
import { HOUR, MINUTE, timeOf, type Instant } from '../model/time';
import { Archive } from './archive';
import { isOutbid, type Instance } from './instance';

export const LAUNCH_WINDOW = 15 * MINUTE;
/** Long enough for a slow boot to have failed. */
export const WASTE_WINDOW = 2 * HOUR;
const FAILURES_THAT_SUSPEND = 3;

export interface AgentLaunch {
  uuid: string;
  at: Instant;
  is_bid: boolean;
  /** It was rented, and then killed before it ran: `outbid` if it was so at the time. */
  wasted?: 'killed' | 'outbid';
}

/** What past launches mean for the next one. */
export interface Launches {
  by_key: Archive<{ uuid: string; offer_id: number }>;
  /** Those of the last `WASTE_WINDOW`, oldest first. */
  by_agent: readonly AgentLaunch[];
  /** What has just failed to be rented or to boot. The agent tries another first. */
  refused: readonly { offer_id: number; machine_id?: number; at: Instant }[];
  /** When a launch last began to run. */
  booted_at: Instant;
  failures_in_a_row: number;
  last_failure: { fault: Fault; reason: string } | null;
  suspension: { since: Instant; failed_probes: number; last_failure_at: Instant } | null;
}

const NO_FAILURES = { failures_in_a_row: 0, last_failure: null, suspension: null };

export const NO_LAUNCHES: Launches = {
  by_key: Archive.empty(),
  by_agent: [],
  refused: [],
  booted_at: 0,
  ...NO_FAILURES,
};

/** `instance` is the one that the event is about, as it was before. */
export function evolveLaunches(
  launches: Launches,
  event: FleetEvent,
  instance: Instance | undefined,
): Launches {
  switch (event.type) {
    case 'drover.instance.launching': {
      const { key, offer, actor, bid } = event.data;
      const at = timeOf(event);
      const recent = launches.by_agent.filter((earlier) => at - earlier.at < WASTE_WINDOW);
      const latest = { uuid: event.subject, at, is_bid: bid !== undefined };
      return {
        ...launches,
        by_key: launches.by_key.set(key, { uuid: event.subject, offer_id: offer.id }),
        by_agent: actor === 'agent' ? [...recent, latest] : recent,
      };
    }
    case 'drover.instance.running':
      return instance?.launch && event.data.from === 'bench_done'
        ? { ...launches, ...NO_FAILURES, booted_at: timeOf(event) }
        : launches;
    case 'drover.fleet.topped_up':
      return { ...launches, ...NO_FAILURES };
    case 'drover.instance.killed': {
      if (!instance?.launch || instance.running_at !== null) return launches;
      const at = timeOf(event);
      const { cause, fault, reason } = event.data;
      const { id: offer_id, machine_id } = instance.launch.offer;
      const skipped = instance.rental && fault ? { offer_id, machine_id, at } : { offer_id, at };
      const hasFailed = cause === 'launch_failed' || fault !== null || isOutbid(instance);
      const mayRecur = hasFailed && fault !== 'account';
      const counted = instance.rental ? wasted(launches, instance) : launches;
      const noted = mayRecur ? refused(counted, skipped) : counted;
      if (fault === null || fault === 'drover') return noted;
      return failed({ ...noted, last_failure: { fault, reason } }, instance, at);
    }
    case 'drover.settings.changed': {
      // The operator has changed how machines boot, so the old failures say little.
      const { image, onstart, min_rate } = event.data.changes;
      return (image ?? onstart ?? min_rate) === undefined
        ? launches
        : { ...launches, ...NO_FAILURES, refused: [] };
    }
    default:
      return launches;
  }
}

function wasted(launches: Launches, instance: Instance): Launches {
  const how = isOutbid(instance) ? 'outbid' : 'killed';
  const by_agent = launches.by_agent.map((one): AgentLaunch =>
    one.uuid === instance.uuid ? { ...one, wasted: how } : one,
  );
  return { ...launches, by_agent };
}

function refused(launches: Launches, latest: Launches['refused'][number]): Launches {
  const recent = launches.refused.filter(({ at }) => latest.at - at < LAUNCH_WINDOW);
  return { ...launches, refused: [...recent, latest] };
}

function failed(launches: Launches, instance: Instance, at: Instant): Launches {
  const failures_in_a_row = launches.failures_in_a_row + 1;
  if (failures_in_a_row < FAILURES_THAT_SUSPEND) return { ...launches, failures_in_a_row };
  const { since, failed_probes } = launches.suspension ?? { since: at, failed_probes: 0 };
  // Machines that were already booting fail for the same reason. They are not probes.
  const probes = failed_probes + (instance.created_at > since ? 1 : 0);
  const suspension = { since, failed_probes: probes, last_failure_at: at };
  return { ...launches, failures_in_a_row, suspension };
}
