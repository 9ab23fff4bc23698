import { SECOND, formatSpan } from '@drover/fleet';
import type { Backlog } from '../forecast/arrivals';
import type { Forecast } from '../forecast/forecast';
import type { Outlook } from '../forecast/outlook';
import { counted, EPSILON, perHour, sumOf } from '../numbers';
import { latestLaunch, shortfall } from './deadlines';
import { flatRate, knowsTheTrend, rateToKeep, standingRate } from './keep';

/** How large the fleet should be, in proofs per hour. Between `add` and `keep` nothing moves. */
export interface Sizing {
  forecast: Forecast;
  /** What is missing now. */
  add: number;
  /** It cannot wait for a bid that is lost. */
  urgent: boolean;
  /** What has to be there at every moment, and so is not left to bids. */
  standing: number;
  /** What is worth keeping, to the nearest worker. */
  keep: number;
  /** What stays even if it idles. */
  floor: number;
  /** Workers wholly above it go, even if they have work. */
  limit: number;
  /** Whether `keep` rests on enough history to act on at once. */
  confident: boolean;
  /** A clause that says why, with its numbers. */
  why: string;
}

export function size(forecast: Forecast): Sizing {
  const { now, demand, settings, projected, ceiling, boot, typical_rate } = forecast;
  const { arrivals, backlog, reserve, capped } = forecast;
  const confident = knowsTheTrend(arrivals, forecast);
  const standing = standingRate(arrivals, forecast);
  const reported = !confident && !capped && demand.pending > 0 ? (demand.arrivals_per_hr ?? 0) : 0;
  const work = describeWork(backlog, forecast);

  const missing = shortfall(backlog, forecast);
  let add = missing.rate;
  let why = work;
  if (add > 0) {
    const objective = formatSpan(settings.wait_slo_s * SECOND);
    why = `${work}, which takes ${perHour(add)} more to start within ${objective} when a boot takes ${formatSpan(boot)}`;
    // A lone worker does more for its boot if a few proofs are first left to gather.
    const slack = projected === 0 ? latestLaunch(backlog, forecast) - now - arrivals.gap : 0;
    if (confident && !capped && slack > 0) {
      add = 0;
      why = `${work}, and one worker launched within ${formatSpan(slack)} starts them in time`;
    }
  }

  const raise = (rate: number, reason: () => string) => {
    if (rate > add + EPSILON) [add, why] = [rate, reason()];
  };
  raise(reported - projected, () => `${work} and ${perHour(reported)} arrive`);
  raise(
    standing - projected,
    () =>
      `a boot of ${formatSpan(boot)} is too slow for the objective, so ${perHour(standing)} must stand ready`,
  );
  if (capped) {
    const paying = `the capped queue pays for ${perHour(capped.paid)}`;
    raise(
      capped.wanted - projected,
      () => `every worker is busy and ${paying}, so more are worth a trial`,
    );
    if (capped.limit < Infinity) {
      add = Math.min(add, Math.max(0, capped.limit - projected));
      why = `${paying}, and capacity above ${perHour(capped.limit)} did not raise that`;
    }
  }
  raise(settings.min_proofs_hr - projected, () =>
    demand.needs_machine
      ? 'a job waits that no running worker can prove, so another machine is to try it'
      : `min_proofs_hr asks for ${perHour(settings.min_proofs_hr - forecast.outside)}`,
  );

  const saturated = capped !== null && capped.probe.saturated_since !== null;
  const keep = saturated ? projected : rateToKeep(arrivals, backlog, forecast);
  // Workers differ, so the reserve is kept to the nearest one.
  const reserved = (reserve - 0.5) * typical_rate;
  if (add <= EPSILON && Math.min(reserved, projected) > keep) {
    why = `${why}, but on recent demand it costs less to keep ${counted(reserve, 'worker')} than to boot again`;
  }
  const ready = Math.max(standing, settings.min_proofs_hr);
  return {
    forecast,
    add,
    urgent: missing.urgent || ready > projected + EPSILON,
    standing: ready,
    keep,
    floor: Math.max(standing, reported, reserved, flatRate(arrivals, forecast)),
    // A target of zero leaves launching to the operator. It is no order to drain a working fleet.
    limit: Math.min(
      settings.target_proofs_hr > 0 ? ceiling : Infinity,
      Math.max(settings.min_proofs_hr, capped?.limit ?? Infinity),
    ),
    confident,
    why,
  };
}

function describeWork({ upcoming }: Backlog, { demand }: Outlook): string {
  const queue =
    demand.pending > 0
      ? `the queue holds ${counted(Math.ceil(demand.pending), 'proof')}`
      : 'the queue is empty';
  const soon = sumOf(upcoming, ({ count }) => count);
  return soon > 0 ? `${queue} with ${Math.ceil(soon)} due soon` : queue;
}
