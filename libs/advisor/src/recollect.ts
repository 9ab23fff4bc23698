import { forRentals, type Demand } from '@drover/fleet';
import { plan, type Memory } from '@drover/planner';
import { planInput, plannerDemand } from './plan-input';
import type { Scene } from './scene';

/**
 * The planner's memory as if it had seen these readings, oldest first. Workers that have ended
 * since are not in the scene, so what they served is missed and arrivals come out a little low.
 */
export function recollect(
  scene: Scene,
  readings: readonly Demand[],
  start: Memory | null,
): Memory | null {
  const present = planInput(scene, null, null);
  return readings.reduce((memory, reading) => {
    const demand = plannerDemand(scene.fleet, forRentals(reading));
    const now = Date.parse(reading.observed_at);
    if (now <= (memory?.arrivals?.seen_at ?? 0) || now > scene.now) return memory;
    const instances = present.instances
      .filter(({ since }) => since <= now)
      .map((one) => ((one.idle_since ?? 0) > now ? { ...one, idle_since: null } : one));
    return plan({ ...present, now, demand, instances, market_readable: true, memory }).memory;
  }, start);
}
