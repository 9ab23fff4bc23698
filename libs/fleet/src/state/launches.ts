import type { FleetEvent } from '../events';
import type { Fault } from '../model/lifecycle';
import { MINUTE, type Instant } from '../model/time';
import { Archive } from './archive';
import type { Instance } from './instance';

export const LAUNCH_WINDOW = 15 * MINUTE;
const FAILURES_THAT_SUSPEND = 3;

/** What past launches mean for the next one. */
export interface Launches {
  by_key: Archive<{ uuid: string; offer_id: number }>;
  /** When the agent launched lately, oldest first. */
  by_agent: readonly Instant[];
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
      const { key, offer, actor } = event.data;
      const at = Date.parse(event.time);
      const recent = launches.by_agent.filter((earlier) => at - earlier < LAUNCH_WINDOW);
      return {
        ...launches,
        by_key: launches.by_key.set(key, { uuid: event.subject, offer_id: offer.id }),
        by_agent: actor === 'agent' ? [...recent, at] : recent,
      };
    }
    case 'drover.instance.running':
      return instance?.launch && event.data.from === 'bench_done'
        ? { ...launches, ...NO_FAILURES, booted_at: Date.parse(event.time) }
        : launches;
    case 'drover.fleet.topped_up':
      return { ...launches, ...NO_FAILURES };
    case 'drover.instance.killed': {
      if (!instance?.launch || instance.running_at !== null) return launches;
      const at = Date.parse(event.time);
      const { cause, fault, reason } = event.data;
      const { id: offer_id, machine_id } = instance.launch.offer;
      const skipped = instance.rental && fault ? { offer_id, machine_id, at } : { offer_id, at };
      const mayRecur = fault !== 'account' && (cause === 'launch_failed' || fault !== null);
      const noted = mayRecur ? refused(launches, skipped) : launches;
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
