import type { Severity } from '../../events';
import { SECOND, spoken } from '../../model/time';
import { freshDemand } from '../../observed/observed';
import { instancesWhere } from '../../state/fleet';
import { isLive, isSuspended } from '../../state/instance';
import { problem, type Concern } from '../alerts';
import { HOW_TO_ATTACH, objectiveS, STOPPED_CALLING } from './sizing';

const notAttached: Concern = (fleet, { observed, now }) => {
  const { attached, settings } = fleet;
  if (settings.worker_mode !== 'dispatch') return false;
  const demand = freshDemand(observed, settings, now);
  if (!demand) return 'unknown';
  if (attached) return demand.dispatch?.stopped === true && problem(STOPPED_CALLING);
  const remedy = `${HOW_TO_ATTACH} If your workers find their own work, set worker_mode=custom.`;
  if (demand.source === 'push') {
    const idles = fleet.instances.some((one) => one.state === 'running' && one.jobs !== null);
    return idles && problem(`Workers wait for jobs, and Curio has never called Drover. ${remedy}`);
  }
  if (demand.pending + demand.upcoming.length === 0) return 'unknown';
  return problem(
    `Curio has proofs to do and has never called Drover, so nothing is rented for them. ${remedy}`,
  );
};

const underfed: Concern = (fleet, { observed, now }) => {
  const demand = freshDemand(observed, fleet.settings, now);
  if (!demand) return 'unknown';
  const unclaimed = demand.dispatch?.unclaimed ?? 0;
  if (!fleet.attached || unclaimed === 0) return false;
  // A task is unclaimed for a moment when it is posted, and a worker idle between two jobs.
  const patience = 2 * fleet.settings.demand_interval_s * SECOND;
  const idle = instancesWhere(fleet, (one) => {
    const since = observed.worker_health.get(one.uuid)?.idle_since ?? now;
    return one.state === 'running' && one.jobs !== null && now - since >= patience;
  }).filter((one) => !isSuspended(one));
  if (idle.length === 0) return false;
  if ((demand.oldest_wait_s ?? Infinity) * SECOND < patience) return 'unknown';
  return problem(
    `Workers idle (${idle.length}) while tasks wait unclaimed in Curio (${unclaimed}). The limit ` +
      "is Cuzk.MaxPending, or the calling node's cores, since each open call reserves one. " +
      'Raise it, and check that the node is running.',
  );
};

const shortTimeout: Concern = (fleet, { observed: { demand } }) => {
  if (!demand?.dispatch?.call_timeout_s) return demand?.running ? false : 'unknown';
  const [timeout, objective] = [demand.dispatch.call_timeout_s, objectiveS(fleet, demand)];
  return (
    objective < fleet.settings.wait_slo_s &&
    problem(
      `Curio gives up on a call after ${spoken(timeout * SECOND)}, which is less than wait_slo_s ` +
        `plus a boot. So Drover rents for a wait of ${spoken(objective * SECOND)}, which costs ` +
        'more. Raise Cuzk.ProveTimeout.',
    )
  );
};

const suspended: Concern = (fleet) => {
  const [first, ...others] = instancesWhere(fleet, (one) => isLive(one) && isSuspended(one));
  if (!first?.suspension) return false;
  const more = others.length > 0 ? ` So are ${others.length} more.` : '';
  const remedy = first.suspension.provisional
    ? 'It returns when its prover is up.'
    : `Once it is mended, run \`drover drain ${first.uuid} --take-back\`.`;
  return problem(
    `Worker ${first.uuid} is suspended: ${first.suspension.reason}.${more} ${remedy}`,
    {
      subjects: [first, ...others].map(({ uuid }) => uuid),
    },
  );
};

export const DISPATCH_CONCERNS: Record<string, [Severity, Concern]> = {
  not_attached: ['warning', notAttached],
  underfed: ['warning', underfed],
  short_timeout: ['warning', shortTimeout],
  worker_suspended: ['warning', suspended],
};
