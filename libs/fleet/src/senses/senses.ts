import { Map, Set } from 'immutable';
import { forRentals, isStale, type Demand } from '../model/demand';
import type { Rental } from '../model/rental';
import type { Settings } from '../model/settings';
import { shifted } from '../model/shift';
import { rfc3339, type Instant } from '../model/time';
import type { Fleet } from '../state/fleet';
import type { Pulse } from './pulse';

export interface Sighting {
  rental: Rental;
  at: Instant;
  /** Since when, and in how many listings in a row, it has shown this status. */
  status_since: Instant;
  times: number;
}

export interface MarketState {
  status: 'unknown' | 'unconfigured' | 'readable' | 'unreadable';
  since: Instant;
  problem: string | null;
  key_rejected: boolean;
  /** When the latest listing came, while it is `readable`. */
  listed_at?: Instant;
}

/** The dispatcher's latest word on the workers, by uuid. */
export interface LoanReport {
  at: Instant;
  busy: Set<string>;
  /** They have not asked for a job for an hour. */
  absent: Set<string>;
}

/** Which workers the gateways let in, other than by a token of their own. */
export interface Admission {
  tokenless: boolean;
  /** Null if there is no join token. */
  join_key: string | null;
  since: Instant;
}

/** The latest attempt to reach this Drover at its public URL, as a worker would. */
export interface UrlCheck {
  at: Instant;
  url: string;
  /** The id of the gateway that answered, or why none did. */
  gateway?: string;
  failure?: string;
  /** Since when the checks have gone this way: to a gateway of ours, to another, or to none. */
  since: Instant;
}

/**
 * What the controller has perceived since it started. It is too plentiful for the log, and safe
 * to lose: every rule treats what it has not yet perceived as unknown.
 */
export interface Senses {
  /** The fleet's `stepped_ms` that their times allow for. */
  stepped_ms: number;
  started_at: Instant;
  /** The unbroken span in which a worker's call would have been heard. */
  listening_since: Instant;
  listened_until: Instant;
  /** The unbroken span in which the controller has been taking commands. */
  swept: { since: Instant; until: Instant };
  /** The ids of the gateways that have announced themselves, latest last. */
  gateways: readonly string[];
  admission: Admission | null;
  url_check: UrlCheck | null;
  pulses: Map<string, Pulse>;
  /** The last whole listing, by vast id. */
  sightings: Map<number, Sighting>;
  /** When each rental that has dropped out of the listings was last in one. */
  delisted: Map<number, Instant>;
  market: MarketState;
  credit_usd: number | null;
  /** When a reading last showed none. Every rental stops then. */
  no_credit_at: Instant | null;
  loans: LoanReport;
  /** As far as rentals may serve it. */
  demand: Demand | null;
  work_waiting_since: Instant | null;
  /** How often an operator has killed everything. It ends the launches that await a price. */
  kill_alls: number;
}

export const freshSenses = (now: Instant, stepped_ms = 0): Senses => ({
  stepped_ms,
  started_at: now,
  listening_since: now,
  listened_until: now,
  swept: { since: now, until: now },
  gateways: [],
  admission: null,
  url_check: null,
  pulses: Map(),
  sightings: Map(),
  delisted: Map(),
  market: { status: 'unknown', since: now, problem: null, key_rejected: false },
  credit_usd: null,
  no_credit_at: null,
  loans: { at: now, busy: Set(), absent: Set() },
  demand: null,
  work_waiting_since: null,
  kill_alls: 0,
});

/** The senses by the fleet's time, after any step of the clock that the log has gained. */
export function inStepWith({ stepped_ms }: Fleet, senses: Senses): Senses {
  const by = stepped_ms - senses.stepped_ms;
  if (by === 0) return senses;
  const { demand } = senses;
  return {
    ...shifted(senses, by),
    stepped_ms,
    demand: demand && { ...demand, observed_at: rfc3339(Date.parse(demand.observed_at) + by) },
  };
}

/** After a longer break in the feed, nobody knows that work waited all the while. */
const LONGEST_GAP_IN_WAITING_S = 900;

export function senseDemand(senses: Senses, reading: Demand, now: Instant): Senses {
  const demand = forRentals(reading);
  const unbroken = !isStale(senses.demand, LONGEST_GAP_IN_WAITING_S, now);
  const since = (unbroken ? senses.work_waiting_since : null) ?? now;
  const work_waiting_since = demand.pending > 0 ? since : null;
  return { ...senses, demand, work_waiting_since };
}

export const freshDemand = ({ demand }: Senses, settings: Settings, now: Instant): Demand | null =>
  isStale(demand, settings.demand_stale_s, now) ? null : demand;

/** For how long a worker could have been heard, and was not. */
export function silenceOf(senses: Senses, uuid: string): number {
  const heard_at = senses.pulses.get(uuid)?.heard_at ?? 0;
  return Math.max(0, senses.listened_until - Math.max(heard_at, senses.listening_since));
}
