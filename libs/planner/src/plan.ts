import { Demand, forRentals } from '@drover/fleet';
import { choose, chooseBlind } from './choose/choose';
import { explain, type Plan } from './explain';
import { forecast } from './forecast/forecast';
import type { Memory } from './memory';
import type { Observation } from './observe/observation';
import { observe, plannerDemand, type PlanRequest } from './observe/observe';
import type { Situation } from './observe/situation';
import { size } from './size/size';

/** What to launch, take back and stop, and why. Production and the backtest both call this. */
export const plan = (request: PlanRequest): Plan => planFor(observe(request));

export function planFor(observation: Observation): Plan {
  const expected = forecast(observation);
  return explain(expected ? choose(size(expected)) : chooseBlind(observation));
}

/**
 * The planner's memory as if it had seen these readings, oldest first. Workers that have ended
 * since are not in the situation, so what they served is missed and arrivals come out a little low.
 */
export function memoryAfter(
  situation: Situation,
  readings: readonly Demand[],
  start: Memory | null,
): Memory | null {
  const present = observe({ ...situation, offers: null, memory: null });
  return readings.reduce((memory, reading) => {
    const demand = plannerDemand(situation.fleet, forRentals(reading));
    const now = Date.parse(reading.observed_at);
    if (now <= (memory?.arrivals?.seen_at ?? 0) || now > situation.now) return memory;
    const instances = present.instances
      .filter(({ since }) => since <= now)
      .map((one) => ((one.idle_since ?? 0) > now ? { ...one, idle_since: null } : one));
    return planFor({ ...present, now, demand, instances, market_readable: true, memory }).memory;
  }, start);
}
