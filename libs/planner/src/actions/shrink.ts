import type { PlannerInstance } from '../input';
import type { Stop } from '../output';
import { capacity, isIdle, type Situation } from '../situation';
import { meetsDeadlines } from '../sizing/deadlines';
import type { Sizing } from '../sizing/size';
import { EPSILON, SECOND, type Instant } from '../units';
import { duration, perHour } from '../words';
import { isIndispensable, stopOrder } from './stop-order';

export interface Shrinkage {
  stops: Stop[];
  surplus_since: Instant | null;
}

export function shrink(
  sizing: Sizing,
  fleet: readonly PlannerInstance[],
  surplusSince: Instant | null,
  situation: Situation,
): Shrinkage {
  const { now, demand, settings } = situation;
  const grace = settings.scale_down_after_s * SECOND;
  const since = Math.min(now, surplusSince ?? now);
  const lasting = now - since >= grace;
  // A boot is too dear to throw away on one reading of the queue.
  const prompt = sizing.confident && !fleet.some(({ state }) => state === 'booting');

  const stops: Stop[] = [];
  let left = fleet;
  let total = capacity(fleet);
  let [waiting, idleStays] = [false, false];
  for (const instance of stopOrder(fleet)) {
    if (idleStays && !isIdle(instance)) break;
    const after = total - instance.rate;
    const idleFor = isIdle(instance) ? now - (instance.idle_since ?? now) : 0;
    const overLimit = after >= sizing.limit - EPSILON;
    const spare = after + instance.rate / 2 >= sizing.keep;
    const unwanted = (spare || idleFor >= grace) && after >= sizing.floor - EPSILON;
    const others = overLimit || unwanted ? left.filter((other) => other !== instance) : null;
    const surplus =
      others !== null &&
      !isIndispensable(instance, left, settings.min_proofs_hr, demand.pending > 0) &&
      (overLimit || meetsDeadlines(sizing.backlog, others, situation));

    if (surplus && (lasting || idleFor >= grace || (prompt && !overLimit))) {
      const idle = idleFor > 0 ? `; it has idled for ${duration(idleFor)}` : '';
      const enough = overLimit
        ? `the limit is ${perHour(sizing.limit)}`
        : `${perHour(after)} is enough`;
      const reason = `${sizing.why}, and ${enough}${idle}`;
      stops.push({ uuid: instance.uuid, cause: 'surplus', reason });
      [left, total] = [others, after];
    } else {
      waiting ||= surplus;
      idleStays ||= isIdle(instance);
    }
  }
  return { stops, surplus_since: waiting || stops.length > 0 ? since : null };
}
