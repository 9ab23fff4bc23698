import {
  feedProblem,
  forRentals,
  isStale,
  launchPause,
  type Action,
  type Demand,
  type Fleet,
  type Instant,
  type MarketState,
  type WorkerHealth,
} from '@drover/fleet';

/** Everything that a decision about the fleet's size rests on, at one moment. */
export interface Situation {
  now: Instant;
  fleet: Fleet;
  /** The controller's `ObservedView`, or as much of it as is needed here. */
  observed: {
    market: Pick<MarketState, 'status' | 'problem'>;
    worker_health: Readonly<
      Record<string, Pick<WorkerHealth, 'idle_since' | 'heard_at' | 'prover_up'>>
    >;
  };
  /** The latest entry of the feed, however old. */
  demand: Demand | null;
}

/** As far as rentals may serve it. */
export const knownDemand = ({ demand, fleet, now }: Situation): Demand | null =>
  !demand || isStale(demand, fleet.settings.demand_stale_s, now) ? null : forRentals(demand);

export const awaitedLaunches = (fleet: Fleet): Action[] =>
  fleet.actions.filter(({ kind, status }) => kind === 'launch' && status === 'pending');

export const isMarketReadable = ({ observed: { market } }: Situation): boolean =>
  market.status !== 'unreadable' && market.status !== 'unknown';

/** Why the agent may rent nothing at present, whatever the offer and the budget, or null. */
export function launchBlock({ fleet, demand, now }: Situation): string | null {
  if (fleet.frozen !== null) return 'The fleet is frozen, so nothing can be launched.';
  if (fleet.settings.image === null) return 'No `image` is set, so nothing can be launched.';
  const unfed = feedProblem(fleet, demand, awaitedLaunches(fleet).length);
  const pause = (launchPause(fleet, now) ?? unfed)?.refusal;
  if (!pause) return null;
  return pause.retry_at ? `${pause.message} Launches resume at ${pause.retry_at}.` : pause.message;
}
