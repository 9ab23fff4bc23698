// The agent rents up to the target, and no more than Curio's calls can keep busy.
// On stale demand or an unreadable marketplace it does not resize the fleet at all.
import { refuse, type Context, type Refused } from '../decision';
import type { Demand } from '../model/demand';
import { sum } from '../model/figures';
import { MINUTE, SECOND, formatSpan } from '../model/time';
import { freshDemand } from '../observed';
import { slowestBoot } from '../rates';
import { instancesWhere, type Fleet } from '../state/fleet';
import { isComing, isSuspended, takesWork, type Instance } from '../state/instance';
import { problem, type AlertCheck } from './alerts';
import { lastingCapacity, leavesAt } from './contracts';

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
    ({ status, kind }) =>
      status === 'pending' && (kind === 'launch' || kind === 'raise_bid') && !isApproval,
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

/** The dispatcher hears of a new worker a little after the controller does. */
const TIME_TO_BE_KNOWN = 2 * SECOND;

export const HOW_TO_ATTACH =
  'Give one Curio node a layer whose Cuzk.Address is DROVER_PROOF_LISTEN, as in infra/curio/layer.toml.';

const STOPPED_CALLING =
  'Curio has proofs to do and has stopped calling Drover, so nothing is rented for them. ' +
  'Check that the node with the [Cuzk] layer runs, and is not cordoned.';

const getsJobs = (instance: Instance): boolean =>
  (takesWork(instance) || isComing(instance)) &&
  !isSuspended(instance) &&
  Boolean(instance.jobs ?? (instance.state === 'launching' && instance.launch?.proof_kinds));

/** Whether a job waits that no running worker can prove, and none has begun to run since. */
export function needsAnotherMachine(fleet: Fleet, demand: Demand | null): boolean {
  if (!demand?.dispatch?.need_machine || fleet.settings.target_proofs_hr === 0) return false;
  const seenUntil = Date.parse(demand.observed_at) - TIME_TO_BE_KNOWN;
  return !fleet.instances.some((one) => one.state === 'running' && one.entered_at > seenUntil);
}

/** For that job, one launch may pass the target and what Curio can feed. */
const mayLaunchOneMore = (fleet: Fleet, demand: Demand | null, awaited: number): boolean =>
  awaited === 0 &&
  needsAnotherMachine(fleet, demand) &&
  !fleet.instances.some((one) => getsJobs(one) && isComing(one));

/** How many more GPUs Curio's calls can keep busy. `awaited` launches wait for approval. */
export function gpusLeftToFeed(fleet: Fleet, demand: Demand | null, awaited: number): number {
  const most = demand?.dispatch?.most_gpus ?? Infinity;
  if (!demand || most === Infinity) return most;
  const now = Date.parse(demand.observed_at);
  const staying = instancesWhere(fleet, (one) => getsJobs(one) && !leavesAt(fleet, one, now));
  const fed = sum(staying.map(({ num_gpus }) => num_gpus ?? 1)) + awaited;
  const underFloor = lastingCapacity(fleet, now) < fleet.settings.min_proofs_hr;
  return Math.max(most - fed, underFloor || mayLaunchOneMore(fleet, demand, awaited) ? 1 : 0);
}

export function feedProblem(fleet: Fleet, demand: Demand | null, awaited: number): Refused | null {
  if (gpusLeftToFeed(fleet, demand, awaited) > 0) return null;
  const never = `Curio has never called Drover, so a rental would get no work. ${HOW_TO_ATTACH}`;
  if (!fleet.attached) return refuse('cannot_feed', never);
  if (demand?.dispatch?.stopped) return refuse('cannot_feed', STOPPED_CALLING);
  return refuse(
    'cannot_feed',
    "Curio's open calls keep no more GPUs busy. Raise its MaxPending, or give its node more cores.",
  );
}

/** The wait that the fleet is sized for. A call that Curio gives up on needs time for one more boot. */
export function objectiveS(fleet: Fleet, demand: Demand | null): number {
  const timeout = demand?.dispatch?.call_timeout_s ?? Infinity;
  const boot = slowestBoot(fleet) / SECOND;
  // In steps, because the planner starts its record of demand afresh when the objective moves.
  const step = boot * SECOND > 10 * MINUTE ? 600 : 10;
  const spare = timeout - Math.ceil(boot / step) * step;
  return Math.min(fleet.settings.wait_slo_s, Math.max(spare, timeout / 2));
}

export const notAttached: AlertCheck = (fleet, { observed, now }) => {
  const { attached, settings } = fleet;
  if (settings.worker_mode !== 'dispatch') return false;
  const demand = freshDemand(observed, settings, now);
  if (!demand) return 'unknown';
  if (attached) return demand.dispatch?.stopped === true && problem(STOPPED_CALLING);
  const remedy = `${HOW_TO_ATTACH} If your workers find their own work, set worker_mode=custom.`;
  if (demand.source === 'push') {
    const idles = fleet.instances.some((one) => takesWork(one) && one.jobs !== null);
    return idles && problem(`Workers wait for jobs, and Curio has never called Drover. ${remedy}`);
  }
  if (demand.pending + demand.upcoming.length === 0) return 'unknown';
  return problem(
    `Curio has proofs to do and has never called Drover, so nothing is rented for them. ${remedy}`,
  );
};

export const underfed: AlertCheck = (fleet, { observed, now }) => {
  const demand = freshDemand(observed, fleet.settings, now);
  if (!demand) return 'unknown';
  const unclaimed = demand.dispatch?.unclaimed ?? 0;
  if (!fleet.attached || unclaimed === 0) return false;
  // A task is unclaimed for a moment when it is posted, and a worker idle between two jobs.
  const patience = 2 * fleet.settings.demand_interval_s * SECOND;
  const idle = instancesWhere(fleet, (one) => {
    const since = observed.worker_health.get(one.uuid)?.idle_since ?? now;
    return takesWork(one) && one.jobs !== null && now - since >= patience;
  }).filter((one) => !isSuspended(one));
  if (idle.length === 0) return false;
  if ((demand.oldest_wait_s ?? Infinity) * SECOND < patience) return 'unknown';
  return problem(
    `Workers idle (${idle.length}) while tasks wait unclaimed in Curio (${unclaimed}). The limit ` +
      "is Cuzk.MaxPending, or the calling node's cores, since each open call reserves one. " +
      'Raise it, and check that the node is running.',
  );
};

export const shortTimeout: AlertCheck = (fleet, { observed: { demand } }) => {
  if (!demand?.dispatch?.call_timeout_s) return demand?.running ? false : 'unknown';
  const [timeout, objective] = [demand.dispatch.call_timeout_s, objectiveS(fleet, demand)];
  return (
    objective < fleet.settings.wait_slo_s &&
    problem(
      `Curio gives up on a call after ${formatSpan(timeout * SECOND)}, which is less than wait_slo_s ` +
        `plus a boot. So Drover rents for a wait of ${formatSpan(objective * SECOND)}, which costs ` +
        'more. Raise Cuzk.ProveTimeout.',
    )
  );
};

/** Unknown is not zero: why the agent cannot judge the fleet's size now, or null. */
export function staleInputs(fleet: Fleet, { observed, now }: Context): Refused | null {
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

export const demandStale: AlertCheck = ({ settings }, { observed, now }) => {
  if (freshDemand(observed, settings, now)) return false;
  if (!observed.demand && settings.target_proofs_hr + settings.min_proofs_hr === 0) return false;
  const firstReadingDue = Math.min(settings.demand_stale_s, 2 * settings.demand_interval_s);
  if (now - observed.started_at < firstReadingDue * SECOND) return 'unknown';
  return problem(
    `The demand feed is stale (last figures: ${observed.demand?.observed_at ?? 'none'}), so the ` +
      'agent neither launches nor stops. Check DROVER_CURIO_URL, the dispatcher, or what pushes ' +
      'to /api/demand.',
  );
};
