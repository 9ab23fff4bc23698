import { statusOf } from '@drover/marketplace/language';
import { Map, Set } from 'immutable';
import { shiftTimes } from './clock';
import { forRentals, isStale, type Demand } from './model/demand';
import type { Vitals } from './model/heartbeat';
import type { Usage } from './model/lifecycle';
import type { Rental } from './model/rental';
import { rfc3339, SECOND, type Instant } from './model/time';
import type { Settings } from './settings';
import type { Fleet } from './state/fleet';
import { isBid, isOutbid, isWorking, type Instance } from './state/instance';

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
  /** How long it had been `unreadable` before `since`. */
  unread_ms?: number;
}

/** The dispatcher's latest word on the workers, by uuid. */
interface LoanReport {
  at: Instant;
  busy: Set<string>;
  /** They have not asked for a job for an hour. */
  absent: Set<string>;
}

/** Which workers the gateways let in, other than by a token of their own. */
interface Admission {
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
 * What the controller has observed since it started. It is too plentiful for the log, and safe
 * to lose: every rule treats what it has not yet observed as unknown.
 */
export interface Observed {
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
  worker_health: Map<string, WorkerHealth>;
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

export const nothingObserved = (now: Instant, stepped_ms = 0): Observed => ({
  stepped_ms,
  started_at: now,
  listening_since: now,
  listened_until: now,
  swept: { since: now, until: now },
  gateways: [],
  admission: null,
  url_check: null,
  worker_health: Map(),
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

/** The same by the fleet's time, after any step of the clock that the log has gained. */
export function inStepWith({ stepped_ms }: Fleet, observed: Observed): Observed {
  const by = stepped_ms - observed.stepped_ms;
  if (by === 0) return observed;
  const { demand } = observed;
  return {
    ...shiftTimes(observed, by),
    stepped_ms,
    demand: demand && { ...demand, observed_at: rfc3339(Date.parse(demand.observed_at) + by) },
  };
}

/** After a longer break in the feed, nobody knows that work waited all the while. */
const LONGEST_GAP_IN_WAITING_S = 900;

export function observeDemand(observed: Observed, reading: Demand, now: Instant): Observed {
  const demand = forRentals(reading);
  const unbroken = !isStale(observed.demand, LONGEST_GAP_IN_WAITING_S, now);
  const since = (unbroken ? observed.work_waiting_since : null) ?? now;
  const work_waiting_since = demand.pending > 0 ? since : null;
  return { ...observed, demand, work_waiting_since };
}

export const freshDemand = (
  { demand }: Observed,
  settings: Settings,
  now: Instant,
): Demand | null => (isStale(demand, settings.demand_stale_s, now) ? null : demand);

/** Its rental in the latest listing. */
export const sightingOf = ({ sightings }: Observed, { rental }: Instance): Sighting | undefined =>
  sightings.get(rental?.vast_id ?? 0);

/** For how long a worker could have been heard, and was not. */
export function silenceOf(observed: Observed, { uuid, resumed_at = 0 }: Instance): number {
  const heard_at = observed.worker_health.get(uuid)?.heard_at ?? 0;
  const since = Math.max(heard_at, resumed_at, observed.listening_since);
  return Math.max(0, observed.listened_until - since);
}

/** A rental as it is seen now, and for how long it has looked the same by `reading`. */
export function nextSighting(
  observed: Observed,
  rental: Rental,
  seenAt: Instant,
  reading = statusOf,
): Sighting {
  const last = observed.sightings.get(rental.vast_id);
  if (!last || reading(last.rental) !== reading(rental)) {
    return { rental, at: seenAt, status_since: seenAt, times: 1 };
  }
  // A listing whose answer was lost comes again, and does not count twice.
  return {
    ...last,
    rental,
    at: seenAt,
    times: last.times + (seenAt === last.status_since ? 0 : 1),
  };
}

/** What a worker's heartbeats add up to. */
export interface WorkerHealth {
  first_heard_at: Instant;
  heard_at: Instant;
  /** When a bid was first heard again after it had lost its GPUs, or may have. */
  back_at?: Instant;
  /** The pause between its last two heartbeats. */
  gap: number;
  prover_up: boolean;
  prover_up_at: Instant | null;
  blocked_by: Vitals['blocked_by'];
  /** Null while it is busy, or has not said. */
  idle_since: Instant | null;
  /** Whether the answer to its last heartbeat was `drain`. */
  told_to_drain: boolean;
  /** When its count of proofs was first seen, and when it last rose. */
  counting_since: Instant | null;
  progressed_at: Instant | null;
  usage: Usage;
}

interface ReceivedHeartbeat {
  instance: Instance;
  vitals: Vitals;
  now: Instant;
  heartbeatTimeoutS: number;
}

export function nextHealth(
  last: WorkerHealth | undefined,
  { instance, vitals, now, heartbeatTimeoutS }: ReceivedHeartbeat,
): WorkerHealth {
  const heard = last?.heard_at ?? now;
  const longestGap = (heartbeatTimeoutS * SECOND) / 2;
  // A bid was neither busy nor idle while it was outbid, as it may have been with no listing to say.
  const wasAway =
    isOutbid(instance) ||
    (instance.resumed_at ?? 0) > heard ||
    (isBid(instance) && now - heard > 2 * longestGap);
  const unbroken = wasAway ? undefined : last;
  const gap = Math.min(now - (unbroken?.heard_at ?? now), longestGap);
  const wasIdle = last !== undefined && last.idle_since !== null;
  const before = last?.usage ?? instance.usage;
  const counter = vitals.proofs_done ?? null;
  const working = isWorking(instance);
  const done = working ? rise(before.counter, counter) : 0;
  const seconds = working ? gap / SECOND : 0;
  return {
    first_heard_at: last?.first_heard_at ?? now,
    heard_at: now,
    back_at: wasAway ? now : last?.back_at,
    gap,
    prover_up: vitals.prover_up,
    prover_up_at: vitals.prover_up ? now : (last?.prover_up_at ?? null),
    blocked_by: vitals.blocked_by,
    idle_since: working && vitals.busy === false ? (unbroken?.idle_since ?? now) : null,
    told_to_drain: instance.state === 'draining',
    counting_since: last?.counting_since ?? (counter === null ? null : now),
    progressed_at: done > 0 ? now : (last?.progressed_at ?? null),
    usage: {
      busy_s: before.busy_s + (wasIdle ? 0 : seconds),
      idle_s: before.idle_s + (wasIdle ? seconds : 0),
      proofs: before.proofs + done,
      counter: counter ?? before.counter,
    },
  };
}

/** A counter that fell has restarted from zero. */
function rise(before: number | null, counter: number | null): number {
  if (counter === null) return 0;
  return before === null || counter < before ? counter : counter - before;
}
