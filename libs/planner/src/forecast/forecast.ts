import { HOUR } from '@drover/fleet';
import { BLANK_MEMORY, type ArrivalHistory, type Memory } from '../memory';
import { sumOf } from '../numbers';
import { capacity, type Observation, type PlannerInstance } from '../observe/observation';
import { backlogOf, observeArrivals, type Backlog } from './arrivals';
import { probeCappedQueue, type ProbeAdvice } from './capped-queue';
import { assess, type Outlook } from './outlook';
import { lookBack, reserveNow } from './reserve';

export interface Forecast extends Outlook {
  observation: Observation;
  /** Their contracts are ending, so they are left out of `running` and get successors. */
  leaving: PlannerInstance[];
  arrivals: ArrivalHistory;
  backlog: Backlog;
  /** The workers that it pays to keep through a lull. */
  reserve: number;
  capped: ProbeAdvice | null;
  /** With this observation in it. */
  memory: Memory;
}

/** What work is coming, and what a worker will do and cost. Null while demand is unknown. */
export function forecast(observation: Observation): Forecast | null {
  if (!observation.demand) return null;
  const outlook = assess(observation, observation.demand);
  const past = observation.memory ?? BLANK_MEMORY;
  const arrivals = observeArrivals(past.arrivals, outlook);
  const hindsight = lookBack(past.hindsight, arrivals, outlook);
  const leaving = outlook.running.filter(({ leaves_at }) => leaves_at);
  const later = leaving.length > 0 ? without(leaving, outlook) : outlook;
  return Object.assign(later, {
    observation,
    leaving,
    arrivals,
    backlog: backlogOf(arrivals, later),
    reserve: reserveNow(hindsight, arrivals, outlook),
    capped: outlook.demand.capped ? probeCappedQueue(past.probe, outlook) : null,
    memory: { ...past, arrivals, hindsight },
  });
}

/** The fleet once the contracts that are ending have ended, and the queue that they leave to it. */
function without(leaving: PlannerInstance[], outlook: Outlook): Outlook {
  const { now, demand, running, projected } = outlook;
  const proofs = sumOf(
    leaving,
    (one) => (one.rate * Math.max(0, (one.leaves_at ?? 0) - now)) / HOUR,
  );
  return {
    ...outlook,
    demand: { ...demand, pending: Math.max(0, demand.pending - proofs) },
    running: running.filter(({ leaves_at }) => !leaves_at),
    projected: projected - capacity(leaving),
  };
}
