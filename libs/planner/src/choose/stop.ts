import { HOUR, rateBeside, SECOND, formatSpan } from '@drover/fleet';
import type { Forecast } from '../forecast/forecast';
import { counted, dollars, EPSILON, sumOf } from '../numbers';
import { chargedDph, isIdle, type Observation, type PlannerInstance } from '../observe/observation';
import type { Choice, Stop } from './choice';

/** An outbid worker does nothing, and a booting one bills like an idle one and cannot take work. */
function tier(instance: PlannerInstance): number {
  if (instance.state === 'outbid') return -1;
  if (instance.state === 'booting') return 0;
  return isIdle(instance) ? 1 : 2;
}

export const dearestFirst = (a: PlannerInstance, b: PlannerInstance): number =>
  chargedDph(b) * a.rate - chargedDph(a) * b.rate;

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
  sumOf(fleet, (other) => (other === stopped ? 0 : rateBeside(other, stopped)));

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

/** After this long, a worker's own word that it is idle is evidence enough. */
const LONG_IDLE = 2 * HOUR;

/** Gets the fleet back under its caps, counting what is already on its way out. */
export function stopsForCaps({ budget, instances }: Observation): Stop[] {
  const draining = instances.filter(({ state }) => state === 'draining');
  let dph = -budget.dph - (budget.ending?.dph ?? 0) - sumOf(draining, (worker) => worker.dph);
  let count = -budget.instances - (budget.ending?.instances ?? 0) - draining.length;
  if (dph <= EPSILON && count <= 0) return [];

  const excess = dph > EPSILON ? `${dollars(dph)}/h` : counted(count, 'instance');
  const reason = `the fleet is ${excess} over ${dph > EPSILON ? (budget.cap ?? 'its cap') : 'max_instances'}`;
  const stops: Stop[] = [];
  for (const instance of stopOrder(instances)) {
    if (dph <= EPSILON && count <= 0) break;
    stops.push({ uuid: instance.uuid, cause: 'over_cap', reason });
    dph -= instance.dph;
    count--;
  }
  return stops;
}

/** The only stops, caps apart, that need neither demand nor the marketplace. */
export function stopsForLongIdle({ now, instances, settings, demand }: Observation): Stop[] {
  let left = instances.filter(({ state }) => state === 'running' || state === 'booting');
  const workWaits = demand !== null && demand.pending > 0;
  const stops: Stop[] = [];
  for (const instance of stopOrder(instances).filter(isIdle)) {
    const idleFor = now - (instance.idle_since ?? now);
    if (idleFor < LONG_IDLE) continue;
    if (isIndispensable(instance, left, settings.min_proofs_hr, workWaits)) continue;
    const reason = `it has reported idle for ${formatSpan(idleFor)}`;
    stops.push({ uuid: instance.uuid, cause: 'long_idle', reason });
    left = left.filter((other) => other !== instance);
  }
  return stops;
}

/** Once the rest of the fleet is as it should be, one that idles need not wait for its drain. */
export function stopsForHandover(chosen: Choice, forecast: Forecast): Stop[] {
  const { now, observation, leaving, booting, settings } = forecast;
  const [running, workWaits] = [
    forecast.running.concat(leaving),
    Boolean(observation.demand?.pending),
  ];
  const steps = [...chosen.launches, ...chosen.take_backs, ...chosen.stops, ...booting];
  if (leaving.length === 0 || steps.length > 0 || chosen.wants_offers) return [];
  const spare = stopOrder(leaving.filter(isIdle)).find(
    (one) =>
      now - (one.idle_since ?? now) >= settings.scale_down_after_s * SECOND &&
      !isIndispensable(one, running, settings.min_proofs_hr, workWaits),
  );
  const reason = 'it is idle, and its contract ends soon';
  return spare ? [{ uuid: spare.uuid, cause: 'surplus', reason }] : [];
}
