import type { Plan, Stop } from '../output';
import { capacity, isIdle, type Situation } from '../situation';
import { HOUR, SECOND, sum } from '../units';
import { isIndispensable, stopOrder } from './stop-order';

/** The fleet once the contracts that are ending have ended, and the queue that they leave to it. */
export function withoutLeaving(situation: Situation): Situation {
  const { now, demand, running, projected } = situation;
  const leaving = running.filter(({ leaves_at }) => leaves_at);
  if (leaving.length === 0) return situation;
  const proofs = sum(leaving, (one) => (one.rate * Math.max(0, (one.leaves_at ?? 0) - now)) / HOUR);
  return {
    ...situation,
    demand: { ...demand, pending: Math.max(0, demand.pending - proofs) },
    running: running.filter(({ leaves_at }) => !leaves_at),
    projected: projected - capacity(leaving),
  };
}

/** Once the rest of the fleet is as it should be, one that idles need not wait for its drain. */
export function stopsForHandover(chosen: Plan, situation: Situation): Stop[] {
  const { now, demand, running, booting, settings } = situation;
  const steps = [...chosen.launches, ...chosen.take_backs, ...chosen.stops, ...booting];
  if (steps.length > 0 || chosen.wants_offers) return [];
  const spare = stopOrder(running.filter((one) => one.leaves_at && isIdle(one))).find(
    (one) =>
      now - (one.idle_since ?? now) >= settings.scale_down_after_s * SECOND &&
      !isIndispensable(one, running, settings.min_proofs_hr, demand.pending > 0),
  );
  const reason = 'it is idle, and its contract ends soon';
  return spare ? [{ uuid: spare.uuid, cause: 'surplus', reason }] : [];
}
