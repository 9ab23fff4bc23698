import { refuse, type Context, type Refused } from '../decision';
import { SECOND } from '../model/time';
import { freshDemand } from '../observed';
import type { Fleet } from '../state/fleet';
import { problem, type AlertCheck } from './alerts';

/** Unknown is not zero: why the agent cannot judge the fleet's size now, or null. */
export function staleInputs(fleet: Fleet, { observed, now }: Context): Refused | null {
  if (!freshDemand(observed, fleet.settings, now)) {
    return refuse('demand_stale', 'The demand feed is stale. Try again when it is fresh.');
  }
  const { status, problem } = observed.market;
  if (status === 'unreadable' || status === 'unknown') {
    const why = problem ?? 'no listing has arrived yet';
    return refuse('market_unreadable', `The marketplace cannot be read: ${why}`);
  }
  return null;
}

export const demandStale: AlertCheck = ({ settings }, { observed, now }) => {
  if (freshDemand(observed, settings, now)) return false;
  if (!observed.demand && settings.target_proofs_hr + settings.min_proofs_hr === 0) return false;
  const firstReadingDue = Math.min(settings.demand_stale_s, 2 * settings.demand_interval_s);
  if (now - observed.started_at < firstReadingDue * SECOND) return 'unknown';
  return problem(
    `The demand feed is stale (last figures: ${observed.demand?.observed_at ?? 'none'}), so the ` +
      'agent neither launches nor stops. Check DROVER_CURIO_URL, the dispatcher, or what pushes ' +
      'to /api/demand.',
  );
};
