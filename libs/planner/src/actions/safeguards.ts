import type { PlanInput } from '../input';
import type { Stop } from '../output';
import { isIdle } from '../situation';
import { EPSILON, HOUR, sum } from '../units';
import { counted, dollars, duration } from '../words';
import { isIndispensable, stopOrder } from './stop-order';

/** After this long, a worker's own word that it is idle is evidence enough. */
const LONG_IDLE = 2 * HOUR;

/** Gets the fleet back under its caps, counting what is already on its way out. */
export function stopsForCaps({ budget, instances }: PlanInput): Stop[] {
  const draining = instances.filter(({ state }) => state === 'draining');
  let dph = -budget.dph - (budget.ending?.dph ?? 0) - sum(draining, (worker) => worker.dph);
  let count = -budget.instances - (budget.ending?.instances ?? 0) - draining.length;
  if (dph <= EPSILON && count <= 0) return [];

  const excess = dph > EPSILON ? `${dollars(dph)}/h` : counted(count, 'instance');
  const reason = `the fleet is ${excess} over its cap`;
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
export function stopsForLongIdle({ now, instances, settings, demand }: PlanInput): Stop[] {
  let left = instances.filter(({ state }) => state !== 'draining');
  const workWaits = demand !== null && demand.pending > 0;
  const stops: Stop[] = [];
  for (const instance of stopOrder(instances).filter(isIdle)) {
    const idleFor = now - (instance.idle_since ?? now);
    if (idleFor < LONG_IDLE) continue;
    if (isIndispensable(instance, left, settings.min_proofs_hr, workWaits)) continue;
    const reason = `it has reported idle for ${duration(idleFor)}`;
    stops.push({ uuid: instance.uuid, cause: 'long_idle', reason });
    left = left.filter((other) => other !== instance);
  }
  return stops;
}
