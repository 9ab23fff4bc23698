// How often the agent may launch: the limit in 15 minutes, and the suspension after failures.
// state/launches.ts counts the launches and their failures.
import { refuse, type Refused } from '../decision';
import type { Fault } from '../model/lifecycle';
import { backOff, DAY, MINUTE, type Instant } from '../model/time';
import type { Fleet } from '../state/fleet';
import { isBooting } from '../state/instance';
import { LAUNCH_WINDOW } from '../state/launches';
import { problem, type AlertCheck } from './alerts';

const FIRST_PROBE_AFTER = 15 * MINUTE;

export function launchesLeft({ launches, settings }: Fleet, now: Instant): number {
  const recent = launches.by_agent.filter((at) => now - at < LAUNCH_WINDOW);
  return Math.max(0, settings.max_launches_per_15m - recent.length);
}

/** Why the agent must wait before it rents anything, or null. */
export function launchPause(fleet: Fleet, now: Instant): Refused | null {
  if (launchesLeft(fleet, now) === 0) {
    const limit = fleet.settings.max_launches_per_15m;
    const freesASlot = limit > 0 ? fleet.launches.by_agent.at(-limit) : undefined;
    const message = `The limit of ${limit} launches in 15 minutes is reached.`;
    return refuse('rate_limited', message, freesASlot && freesASlot + LAUNCH_WINDOW);
  }
  return suspension(fleet, now);
}

function suspension(fleet: Fleet, now: Instant): Refused | null {
  const { suspension: suspended, failures_in_a_row } = fleet.launches;
  if (!suspended) return null;
  const cause = `Launches are suspended after ${failures_in_a_row} failures in a row.`;
  if (fleet.instances.some((instance) => instance.launch !== null && isBooting(instance))) {
    return refuse('launches_suspended', `${cause} One machine is booting as a probe.`);
  }
  const pause = backOff(suspended.failed_probes + 1, FIRST_PROBE_AFTER, DAY);
  const nextProbe = suspended.last_failure_at + pause;
  return now < nextProbe ? refuse('launches_suspended', cause, nextProbe) : null;
}

const AFTER_FAILURES: Partial<Record<Fault, string>> = {
  account: 'Renting resumes when more credit shows.',
  network: 'Check that rentals can reach DROVER_PUBLIC_URL and the servers of the parameters.',
};

export const launchesSuspended: AlertCheck = ({
  launches: { suspension, failures_in_a_row, last_failure },
}) =>
  suspension !== null &&
  last_failure !== null &&
  problem(
    `${failures_in_a_row} launches in a row failed, so the agent's launches are suspended and ` +
      `single probes follow. The last: ${last_failure.reason.replace(/\.$/, '')}. ` +
      (AFTER_FAILURES[last_failure.fault] ?? 'Check `image`, `min_rate` and DROVER_PUBLIC_URL.'),
  );
