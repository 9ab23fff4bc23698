import { rateBeside } from '@drover/fleet';
import type { PlannerInstance } from '../input';
import { isIdle } from '../situation';
import { EPSILON, sum } from '../units';

/** A booting worker bills like an idle one and cannot even take work, so it goes before it. */
function tier(instance: PlannerInstance): number {
  if (instance.state === 'booting') return 0;
  return isIdle(instance) ? 1 : 2;
}

export const dearestFirst = (a: PlannerInstance, b: PlannerInstance): number =>
  b.dph * a.rate - a.dph * b.rate;

/** The workers that the planner may stop, in that order. Stopping a free one saves nothing. */
export const stopOrder = (instances: readonly PlannerInstance[]): PlannerInstance[] =>
  instances
    .filter(({ state, held, dph }) => state !== 'draining' && !held && dph > 0)
    .sort(
      (a, b) =>
        tier(a) - tier(b) ||
        Number(a.proven ?? false) - Number(b.proven ?? false) ||
        (a.state === 'booting' ? 0 : dearestFirst(a, b)) ||
        b.since - a.since,
    );

/** The proofs per hour that can be counted on once this worker has gone. */
export const capacityWithout = (stopped: PlannerInstance, fleet: readonly PlannerInstance[]) =>
  sum(fleet, (other) => (other === stopped ? 0 : rateBeside(other, stopped)));

/** Short of a cap, no stop goes below `min_proofs_hr` or leaves waiting work without a worker. */
export function isIndispensable(
  instance: PlannerInstance,
  fleet: readonly PlannerInstance[],
  min_proofs_hr: number,
  workWaits: boolean,
): boolean {
  // A worker that is still booting cannot stand in for one that works.
  const others = fleet.filter(
    (other) => other !== instance && (other.state === 'running' || instance.state === 'booting'),
  );
  return (
    capacityWithout(instance, others) < min_proofs_hr - EPSILON ||
    (workWaits && others.length === 0)
  );
}
