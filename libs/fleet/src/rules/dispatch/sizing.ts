import type { Demand } from '../../model/demand';
import { MINUTE, SECOND } from '../../model/time';
import { sum } from '../../money/budget';
import { instancesWhere, type Fleet } from '../../state/fleet';
import { isLive, isSuspended, type Instance } from '../../state/instance';
import { refuse, type Refused } from '../decision';
import { lastingCapacity, leavesAt, slowestBoot } from '../watch/contracts';

/** The dispatcher hears of a new worker a little after the controller does. */
const TIME_TO_BE_KNOWN = 2 * SECOND;

export const HOW_TO_ATTACH =
  'Give one Curio node a layer whose Cuzk.Address is DROVER_PROOF_LISTEN, as in infra/curio/layer.toml.';

export const STOPPED_CALLING =
  'Curio has proofs to do and has stopped calling Drover, so nothing is rented for them. ' +
  'Check that the node with the [Cuzk] layer runs, and is not cordoned.';

const getsJobs = (instance: Instance): boolean =>
  isLive(instance) &&
  instance.state !== 'draining' &&
  !isSuspended(instance) &&
  Boolean(instance.jobs ?? (instance.state === 'launching' && instance.launch?.proof_kinds));

/** Whether a job waits that no running worker can prove, and none has begun to run since. */
export function needsAnotherMachine(fleet: Fleet, demand: Demand | null): boolean {
  if (!demand?.dispatch?.need_machine || fleet.settings.target_proofs_hr === 0) return false;
  const seenUntil = Date.parse(demand.observed_at) - TIME_TO_BE_KNOWN;
  return !fleet.instances.some((one) => one.state === 'running' && one.entered_at > seenUntil);
}

/** For that job, one launch may pass the target and what Curio can feed. */
export const mayLaunchOneMore = (fleet: Fleet, demand: Demand | null, awaited: number): boolean =>
  awaited === 0 &&
  needsAnotherMachine(fleet, demand) &&
  !fleet.instances.some((one) => getsJobs(one) && one.state !== 'running');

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
