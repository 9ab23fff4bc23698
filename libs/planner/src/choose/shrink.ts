import { rateBeside, SECOND, formatSpan, type Instant } from '@drover/fleet';
import { EPSILON, perHour } from '../numbers';
import { capacity, isIdle, type PlannerInstance } from '../observe/observation';
import { meetsDeadlines } from '../size/deadlines';
import type { Sizing } from '../size/size';
import type { Stop } from './choice';
import { capacityWithout, isIndispensable, stopOrder } from './stop';

export interface Shrinkage {
  stops: Stop[];
  surplus_since: Instant | null;
}

export function shrink(sizing: Sizing, fleet: readonly PlannerInstance[]): Shrinkage {
  const { now, demand, settings, memory, backlog } = sizing.forecast;
  const grace = settings.scale_down_after_s * SECOND;
  const since = Math.min(now, memory.surplus_since ?? now);
  // A boot is too dear to throw away on one reading of the queue.
  const prompt = sizing.confident && !fleet.some(({ state }) => state === 'booting');

  let [left, total] = [fleet, capacity(fleet)];
  const idleTime = (instance: PlannerInstance) =>
    instance.idle_since !== null && isIdle(instance) ? now - instance.idle_since : 0;
  const [limit, floor] = [sizing.limit - EPSILON, sizing.floor - EPSILON];
  const isEnough = (after: number, instance: PlannerInstance) => {
    const spare = after + instance.rate / 2 >= sizing.keep || idleTime(instance) >= grace;
    return after >= limit || (spare && after >= floor);
  };
  // The first test is implied by the second, and spares most workers a pass over the fleet.
  const unwanted = (instance: PlannerInstance) =>
    isEnough(total - instance.rate, instance) &&
    isEnough(capacityWithout(instance, left), instance);
  if (!fleet.some(unwanted)) return { stops: [], surplus_since: null };

  const stops: Stop[] = [];
  let [surplus, idleStays] = [false, false];
  // If a worker is needed, so is every later one that is no slower.
  let slowestNeeded = Infinity;

  for (const instance of stopOrder(fleet)) {
    if (idleStays && !isIdle(instance)) break;
    const after = total - instance.rate;
    const idleFor = idleTime(instance);
    const overLimit = after >= limit && capacityWithout(instance, left) >= limit;
    const due = Math.max(now - since, idleFor) >= grace || (prompt && !overLimit);

    if (instance.rate < slowestNeeded && (due || !surplus) && unwanted(instance)) {
      const others = left.filter((other) => other !== instance);
      const counted = others.map((other) => ({ ...other, rate: rateBeside(other, instance) }));
      const needed =
        isIndispensable(instance, left, settings.min_proofs_hr, demand.pending > 0) ||
        (!overLimit && !meetsDeadlines(backlog, counted, sizing.forecast));
      if (needed) slowestNeeded = instance.rate;
      else surplus = true;
      if (due && !needed) {
        stops.push(surplusStop(instance, sizing, after, idleFor));
        [left, total] = [others, after];
        continue;
      }
    }
    idleStays ||= isIdle(instance);
  }
  return { stops, surplus_since: surplus ? since : null };
}

function surplusStop(
  { uuid }: PlannerInstance,
  { why, limit }: Sizing,
  after: number,
  idleFor: number,
): Stop {
  const enough =
    after >= limit - EPSILON ? `the limit is ${perHour(limit)}` : `${perHour(after)} is enough`;
  const idle = idleFor > 0 ? `; it has idled for ${formatSpan(idleFor)}` : '';
  return { uuid, cause: 'surplus', reason: `${why}, and ${enough}${idle}` };
}
