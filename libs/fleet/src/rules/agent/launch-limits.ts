import type { Offer } from '../../model/offer';
import { DAY, HOUR, MINUTE, type Instant } from '../../model/time';
import { sum } from '../../money/budget';
import { freshDemand } from '../../observed/observed';
import type { Fleet } from '../../state/fleet';
import { isBooting, isLive } from '../../state/instance';
import { LAUNCH_WINDOW } from '../../state/launches';
import { refuse, type Context, type Refused } from '../decision';
import { feedProblem, mayLaunchOneMore } from '../dispatch/sizing';
import { machineProblem, unfitness } from '../launch';
import { lastingCapacity } from '../watch/contracts';

const FIRST_PROBE_AFTER = 15 * MINUTE;
export const REJECTION_LASTS = HOUR;

/** Unknown is not zero: why the agent cannot judge the fleet's size now, or null. */
export function blindness(fleet: Fleet, { observed, now }: Context): Refused | null {
  if (!freshDemand(observed, fleet.settings, now)) {
    return refuse('demand_stale', 'The demand feed is stale. Try again when it is fresh.');
  }
  const { status, problem } = observed.market;
  if (status === 'unreadable' || status === 'unknown') {
    const why = problem ?? 'no listing has arrived yet';
    return refuse('market_unreadable', `The marketplace cannot be read: ${why}`);
  }
  return null;
}

/**
 * Booting capacity counts. So do launches that await approval, except against an approval: the
 * operator may be about to reject the others.
 */
export function enoughCapacity(
  fleet: Fleet,
  intent: { id?: number },
  { observed: { demand }, now }: Context,
): Refused | null {
  const isApproval = intent.id !== undefined;
  const { target_proofs_hr, min_proofs_hr } = fleet.settings;
  const ceiling = Math.max(target_proofs_hr, min_proofs_hr);
  const asked = fleet.actions.filter(
    ({ status, kind }) => status === 'pending' && kind === 'launch' && !isApproval,
  );
  const projected =
    lastingCapacity(fleet, now) + sum(asked.map(({ expected_rate }) => expected_rate ?? 0));
  if (projected < ceiling || mayLaunchOneMore(fleet, demand, asked.length)) {
    return feedProblem(fleet, demand, asked.length);
  }
  return refuse(
    'target_reached',
    `${Math.round(projected)} proofs an hour are running, booting or awaiting approval, which ` +
      `meets the target of ${ceiling}. Try again only if that changes.`,
  );
}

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
  const backOff = Math.min(FIRST_PROBE_AFTER * 2 ** suspended.failed_probes, DAY);
  const nextProbe = suspended.last_failure_at + backOff;
  return now < nextProbe ? refuse('launches_suspended', cause, nextProbe) : null;
}

/** Why the agent may not rent this offer, or null. The budget is another matter. */
export function offerProblem(fleet: Fleet, offer: Offer, now: Instant): Refused | null {
  const { id, machine_id } = offer;
  if (fleet.instances.some(({ launch }) => launch?.offer.id === id)) {
    return refuse('offer_taken', `Offer ${id} is already rented.`);
  }
  if (fleet.instances.some((one) => !isLive(one) && !one.listed && one.machine_id === machine_id)) {
    return refuse('offer_taken', `Machine ${machine_id} may still hold a rental that was killed.`);
  }
  return (
    unfitness(fleet, offer, now) ??
    machineProblem(fleet, offer, now) ??
    recentFailure(fleet, offer, now) ??
    rejection(fleet, now, (old) => old.kind === 'launch' && old.machine_id === machine_id)
  );
}

function recentFailure({ launches }: Fleet, { id, machine_id }: Offer, now: Instant) {
  const failed = launches.refused.some(
    (old) => (old.offer_id === id || old.machine_id === machine_id) && now - old.at < LAUNCH_WINDOW,
  );
  return failed
    ? refuse('offer_gone', `Renting offer ${id} has just failed. Choose another.`)
    : null;
}

export function rejection(
  fleet: Fleet,
  now: Instant,
  isSame: (action: Fleet['actions'][number]) => boolean,
): Refused | null {
  const rejected = fleet.actions.findLast((old) => old.status === 'rejected' && isSame(old));
  const until = (rejected?.settled_at ?? -Infinity) + REJECTION_LASTS;
  return now < until ? refuse('rejected_recently', 'An operator rejected this.', until) : null;
}
