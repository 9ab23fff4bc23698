import { capacityOf, rateOf } from '../../capacity/rate';
import type { ActionRecord } from '../../events';
import { budgetAfterStops } from '../../money/budget';
import { freshDemand } from '../../observed/observed';
import type { Fleet } from '../../state/fleet';
import { mayBeBilling, type Instance } from '../../state/instance';
import type { Context } from '../decision';
import { lastingCapacity } from '../watch/contracts';

type Ground = NonNullable<ActionRecord['ground']>;
type Proposal = Pick<ActionRecord, 'kind' | 'uuid' | 'ground'>;

/** Null where the controller cannot tell at present. */
type Test = (fleet: Fleet, instance: Instance | undefined, context: Context) => boolean | null;

const overCap: Test = (fleet, instance, { now }) =>
  instance !== undefined && mayBeBilling(instance) && budgetAfterStops(fleet, now).breach !== null;

const surplus: Test = (fleet, instance, { observed, now }) => {
  const demand = freshDemand(observed, fleet.settings, now);
  if (!instance || !demand) return null;
  const { target_proofs_hr, min_proofs_hr } = fleet.settings;
  const { projected_proofs_hr } = capacityOf(fleet, fleet.instances.values());
  const left = projected_proofs_hr - rateOf(fleet, instance);
  if (demand.pending === 0 || left >= Math.max(target_proofs_hr, min_proofs_hr)) return true;
  if (instance.state !== 'running') return false;
  const health = observed.worker_health.get(instance.uuid);
  return health ? health.idle_since !== null : null;
};

const shortage: Test = (fleet, _, { observed, now }) => {
  if (lastingCapacity(fleet, now) < fleet.settings.min_proofs_hr) return true;
  const demand = freshDemand(observed, fleet.settings, now);
  return demand && (demand.pending > 0 || demand.upcoming.length > 0);
};

const GROUNDS: Record<Ground, { holds: Test; gone: string }> = {
  over_cap: { holds: overCap, gone: 'The fleet is no longer over a cap.' },
  surplus: { holds: surplus, gone: 'The worker is needed again.' },
  shortage: { holds: shortage, gone: 'No work waits any longer, and min_proofs_hr is met.' },
};

const holds = (ground: Ground, fleet: Fleet, { uuid }: Proposal, context: Context) =>
  GROUNDS[ground].holds(fleet, fleet.instances.get(uuid ?? ''), context);

/** The agent's reason is free text. This is the condition behind it that the controller can watch. */
export function groundOf(fleet: Fleet, action: Proposal, context: Context): Ground | undefined {
  const possible: Ground[] = action.kind === 'launch' ? ['shortage'] : ['over_cap', 'surplus'];
  return possible.find((ground) => holds(ground, fleet, action, context));
}

/** What has changed, if the proposal's ground is known to have gone. */
export const lostGround = (fleet: Fleet, action: Proposal, context: Context): string | null =>
  action.ground && holds(action.ground, fleet, action, context) === false
    ? GROUNDS[action.ground].gone
    : null;
