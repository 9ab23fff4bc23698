import { rateBeside, SECOND, formatSpan, type Instant } from '@drover/fleet';
import { EPSILON, perHour, sumOf } from '../numbers';
import { capacity, isIdle, type PlannerInstance } from '../observe/observation';
import { meetsDeadlines } from '../size/deadlines';
import type { Sizing } from '../size/size';
import { lastingRate } from '../size/supply';
import type { Stop } from './choice';
import { holdsTheFloor } from './mix';
import { capacityWithout, isIndispensable, stopOrder } from './stop';

export interface Shrinkage {
  stops: Stop[];
  surplus_since: Instant | null;
}

export function shrink(sizing: Sizing, fleet: readonly PlannerInstance[]): Shrinkage {
  const { now, demand, settings, memory, backlog, outbid } = sizing.forecast;
  const grace = settings.scale_down_after_s * SECOND;
  const since = Math.min(now, memory.surplus_since ?? now);
  // A boot is too dear to throw away on one reading of the queue.
  const prompt =
    sizing.confident && !fleet.some(({ state, bid }) => state === 'booting' && !bid?.booted);

  let [left, total] = [fleet, capacity(fleet)];
  // Bids do less than their rate over time, and those that are outbid do more than nothing.
  const lasting = (instance: PlannerInstance) => lastingRate(instance, sizing.forecast);
  const shortOf = (instance: PlannerInstance) => instance.rate - lasting(instance);
  let lost = sumOf(fleet, shortOf) - sumOf(outbid, lasting);
  const idleTime = (instance: PlannerInstance) =>
    instance.idle_since !== null && isIdle(instance) ? now - instance.idle_since : 0;
  const [limit, floor] = [sizing.limit - EPSILON, sizing.floor - EPSILON];
  const isEnough = (after: number, instance: PlannerInstance) => {
    const stays = after - lost + shortOf(instance);
    const spare = stays + lasting(instance) / 2 >= sizing.keep || idleTime(instance) >= grace;
    return after >= limit || (spare && Math.min(after, stays) >= floor);
  };
  // The first test is implied by the second, and spares most workers a pass over the fleet.
  const unwanted = (instance: PlannerInstance) =>
    isEnough(total - instance.rate, instance) &&
    isEnough(capacityWithout(instance, left), instance);
  if (!fleet.some(unwanted)) return { stops: [], surplus_since: null };

  const stops: Stop[] = [];
  let [surplus, idleStays] = [false, false];
  // If a worker is needed, so is every later one of its kind that is no slower.
  const slowestNeeded = { bid: Infinity, on_demand: Infinity };

  for (const instance of stopOrder(fleet)) {
    if (idleStays && !isIdle(instance)) break;
    const after = total - instance.rate;
    const idleFor = idleTime(instance);
    const overLimit = after >= limit && capacityWithout(instance, left) >= limit;
    const due = Math.max(now - since, idleFor) >= grace || (prompt && !overLimit);

    const kind = instance.bid ? 'bid' : 'on_demand';
    if (instance.rate < slowestNeeded[kind] && (due || !surplus) && unwanted(instance)) {
      const others = left.filter((other) => other !== instance);
      const counted = others.map((other) => ({ ...other, rate: rateBeside(other, instance) }));
      const needed =
        isIndispensable(instance, left, settings.min_proofs_hr, demand.pending > 0) ||
        (!overLimit &&
          (holdsTheFloor(instance, left, sizing) ||
            !meetsDeadlines(backlog, counted.concat(outbid), sizing.forecast)));
      if (needed) slowestNeeded[kind] = instance.rate;
      else surplus = true;
      if (due && !needed) {
        stops.push(surplusStop(instance, sizing, after, idleFor));
        [left, total, lost] = [others, after, lost - shortOf(instance)];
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
