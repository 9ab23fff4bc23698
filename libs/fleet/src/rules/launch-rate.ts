// How often the agent may launch: the limit in 15 minutes, the guard on wasted launches, and the
// suspension after failures. state/launches.ts counts the launches and what came of them.
import { refuse, type Refused } from '../decision';
import type { Fault } from '../model/lifecycle';
import { backOff, DAY, MINUTE, type Instant } from '../model/time';
import type { Fleet } from '../state/fleet';
import { isBooting, isOutbid } from '../state/instance';
import { LAUNCH_WINDOW, WASTE_WINDOW, type AgentLaunch } from '../state/launches';
import { problem, type AlertCheck } from './alerts';

const FIRST_PROBE_AFTER = 15 * MINUTE;

/** With so many launches wasted, and half of them, no more than this are made in 15 minutes. */
const GUARD = 10;

/** A bid of any amount asks about bids. */
interface Kind {
  bid?: number;
}

interface Limit {
  most: number;
  /** The launches that count towards it, oldest first. */
  counted: readonly AgentLaunch[];
  because: string;
}

function limitsOn({ launches: { by_agent }, settings }: Fleet, now: Instant, { bid }: Kind) {
  const most = settings.max_launches_per_15m;
  if (most !== null) return [{ most, counted: by_agent, because: 'max_launches_per_15m sets it' }];
  // Lost bids must not hold up the on-demand launches that take over their work.
  const launches = by_agent.filter(({ wasted }) => wasted !== 'outbid');
  const bids = bid === undefined ? [] : by_agent.filter(({ is_bid }) => is_bid);
  return [...wasteGuard(launches, 'launches', now), ...wasteGuard(bids, 'bids', now)];
}

function wasteGuard(launches: AgentLaunch[], what: string, now: Instant): Limit[] {
  const counted = launches.filter(({ at }) => now - at < WASTE_WINDOW);
  const wasted = counted.filter((one) => one.wasted).length;
  if (wasted < Math.max(GUARD, counted.length / 2)) return [];
  const because =
    `The guard on wasted launches sets it: ${wasted} of the last ${counted.length} ${what} ` +
    'were rented and then killed before they ran';
  return [{ most: GUARD, counted, because }];
}

const leftUnder = ({ most, counted }: Limit, now: Instant): number =>
  Math.max(0, most - counted.filter(({ at }) => now - at < LAUNCH_WINDOW).length);

/** Infinity while only the budget holds the agent. */
export const launchesLeft = (fleet: Fleet, now: Instant, kind: Kind = {}): number =>
  Math.min(...limitsOn(fleet, now, kind).map((limit) => leftUnder(limit, now)));

/** Why the agent must wait before it rents anything of this kind, or null. */
export function launchPause(fleet: Fleet, now: Instant, kind: Kind = {}): Refused | null {
  const reached = limitsOn(fleet, now, kind).find((limit) => leftUnder(limit, now) === 0);
  if (!reached) return suspension(fleet, now);
  const { most, counted, because } = reached;
  const freesASlot = most > 0 ? counted.at(-most)?.at : undefined;
  const message = `The limit of ${most} launches in 15 minutes is reached. ${because}.`;
  return refuse('rate_limited', message, freesASlot && freesASlot + LAUNCH_WINDOW);
}

function suspension(fleet: Fleet, now: Instant): Refused | null {
  const { suspension: suspended, failures_in_a_row } = fleet.launches;
  if (!suspended) return null;
  const cause = `Launches are suspended after ${failures_in_a_row} failures in a row.`;
  if (fleet.instances.some((one) => one.launch !== null && isBooting(one) && !isOutbid(one))) {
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
