import {
  isStale,
  launchPause,
  type Demand,
  type Fleet,
  type Instant,
  type MarketState,
  type Pulse,
} from '@drover/fleet';

/** Everything that a decision about the fleet's size rests on, at one moment. */
export interface Scene {
  now: Instant;
  fleet: Fleet;
  /** The controller's `Watch`, or as much of it as is needed here. */
  watch: {
    market: Pick<MarketState, 'status' | 'problem'>;
    pulses: Readonly<Record<string, Pick<Pulse, 'idle_since' | 'heard_at' | 'prover_up'>>>;
  };
  /** The latest entry of the feed, however old. */
  demand: Demand | null;
}

export const knownDemand = ({ demand, fleet, now }: Scene): Demand | null =>
  isStale(demand, fleet.settings.demand_stale_s, now) ? null : demand;

export const isMarketReadable = ({ watch: { market } }: Scene): boolean =>
  market.status !== 'unreadable' && market.status !== 'unknown';

/** Why the agent may rent nothing at present, whatever the offer and the budget, or null. */
export function launchBlock({ fleet, now }: Scene): string | null {
  if (fleet.frozen !== null) return 'The fleet is frozen until an operator runs `drover confirm`.';
  if (fleet.settings.image === null) return 'No `image` is set, so nothing can be launched.';
  const pause = launchPause(fleet, now)?.refusal;
  if (!pause) return null;
  return pause.retry_at ? `${pause.message} Launches resume at ${pause.retry_at}.` : pause.message;
}
