import { SimulatedFleet } from './fleet';
import type { Machine } from './market';
import { MAX_WORKERS, WARM_UP_MIN, type Scenario } from './scenario';

/** What is left of a minute's arrivals below this is rounding error. */
const DUST = 1e-9;

/** What a policy sees at the end of a minute. */
export interface View {
  minute: number;
  arrived: number;
  served: number;
  queued: number;
  /** How long the oldest queued proof has waited, in minutes. */
  oldest_wait: number;
  /** How many workers' worth of work was done. */
  busy: number;
  fleet: SimulatedFleet;
}

/** Says how many workers it wants. It may first rent and release particular ones itself. */
export type Policy = (view: View) => number;

export interface Score {
  cost_per_proof: number;
  over_floor: number;
  on_time: number;
  cost_usd: number;
  proofs: number;
  launches: number;
}

export interface World {
  /** Proofs in each minute. */
  arrivals: Float64Array;
  scenario: Scenario;
  market: readonly Machine[];
}

/** Whether a run is not worth finishing, by its figures since the warm-up. */
export type GivesUp = (late: number, proofs: number, cost_usd: number) => boolean;

/** A run that is given up counts the rest of its proofs as late. */
export function replay(world: World, policy: Policy, givesUp?: GivesUp): Score {
  const { arrivals, scenario, market } = world;
  const fleet = new SimulatedFleet(market, scenario);
  const view: View = {
    minute: 0,
    arrived: 0,
    served: 0,
    queued: 0,
    oldest_wait: 0,
    busy: 0,
    fleet,
  };
  // The queue is the arrivals from minute `head` on, less the part of that minute already served.
  let [head, headServed, queued] = [0, 0, 0];
  let [proofs, late, cost_usd, warmUpLaunches] = [0, 0, 0, 0];

  for (let minute = 0; minute < arrivals.length; minute++) {
    if (minute === WARM_UP_MIN) {
      [proofs, late, cost_usd, warmUpLaunches] = [0, 0, -fleet.traffic_usd, fleet.launches];
    }
    if (minute > WARM_UP_MIN && givesUp?.(late, proofs, cost_usd + fleet.traffic_usd)) break;
    fleet.startMinute(minute);
    const arrived = arrivals[minute] ?? 0;
    const capacity = fleet.rate / 60;
    let served = 0;
    while (head <= minute) {
      const waiting = (arrivals[head] ?? 0) - headServed;
      const taken = Math.min(waiting, capacity - served);
      served += taken;
      headServed += taken;
      if (minute - head > scenario.wait_slo_min) late += taken;
      if (waiting - taken > DUST) break;
      head++;
      headServed = 0;
    }
    queued = head > minute ? 0 : queued + arrived - served;
    proofs += served;
    cost_usd += fleet.dph / 60;

    view.minute = minute;
    view.arrived = arrived;
    view.served = served;
    view.queued = queued;
    view.oldest_wait = minute + 1 - head;
    view.busy = capacity > 0 ? (fleet.running.length * served) / capacity : 0;
    fleet.resize(Math.min(MAX_WORKERS, policy(view)));
  }

  const overdue = arrivals.subarray(head, Math.max(head, arrivals.length - scenario.wait_slo_min));
  const stranded = overdue.length > 0 ? overdue.reduce((a, b) => a + b) - headServed : 0;
  cost_usd += fleet.traffic_usd;
  const cost_per_proof = cost_usd / proofs;
  return {
    cost_per_proof,
    over_floor: cost_per_proof / (scenario.dph / scenario.worker_rate),
    on_time: proofs > 0 ? (proofs - late) / (proofs + stranded) : 0,
    cost_usd,
    proofs,
    launches: fleet.launches - warmUpLaunches,
  };
}
