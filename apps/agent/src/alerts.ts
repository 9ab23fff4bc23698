import {
  HOUR,
  instancesWhere,
  isLive,
  isOutbid,
  SECOND,
  serviceAlertKey,
  sum,
  takesWork,
  usd,
  type Fleet,
  type Instant,
} from '@drover/fleet';
import { knownDemand, type Plan, type Situation } from '@drover/planner';
import { monotonicAt } from './clock';
import type { FleetAccess } from './ports';

/** The agent's own alerts. Each begins with these words, and stands until it is over. */
const OPENINGS = {
  model_failed: 'The model failed, so the planner decides until it works again.',
  tokens_used_up:
    "The model has used the day's tokens, so the planner decides until 00:00 UTC, or until max_daily_tokens is raised.",
  plan_undone: "The model keeps leaving the planner's proposal undone.",
  no_offer: 'A worker is wanted, and the marketplace shows no offer to rent.',
  priced_out: 'A worker is wanted, and a cap allows none.',
  rollout_waits: 'The roll-out waits, because no successor can be launched.',
  standstill:
    'Proofs have been due or nearly so for an hour, and the running workers do none of them.',
  instructions_overflow: "The operators' messages have outgrown their share of context_tokens.",
};

type AlertKind = keyof typeof OPENINGS;

export const mentionsOwnAlert = (text: string): boolean =>
  Object.values(OPENINGS).some((opening) => text.includes(opening));

/** Raises the alert if there are details, and clears it if there are none. */
export async function setAlert(
  access: FleetAccess,
  fleet: Fleet,
  kind: AlertKind,
  details: string | null,
): Promise<void> {
  const key = `agent:${kind}`;
  const message = details === null ? undefined : `${OPENINGS[kind]} ${details}`.slice(0, 2000);
  if (fleet.alerts.get(serviceAlertKey(key))?.message === message) return;
  if (message === undefined) await access.send('service.clear_alert', { key });
  else await access.send('service.alert', { key, severity: 'warning', message });
}

/** One failed search is no cause for an alert, just as one failed listing is none. */
const LISTINGS_BEFORE_ALERT = 2;

/** Alerts when a launch is wanted and there is nothing to rent. An empty plan tells nobody. */
export class NoOfferAlert {
  private since: Instant | null = null;

  constructor(private readonly access: FleetAccess) {}

  async check(situation: Situation, plan: Plan, searchFailed: boolean): Promise<void> {
    const [{ fleet }, now] = [situation, monotonicAt(situation)];
    const unmet = plan.wants_offers && plan.launches.length + plan.raises.length === 0;
    // A fleet at work that has no room for one more is only keeping to its budget.
    const isShort =
      unmet && (searchFailed || !fleet.instances.some((one) => isLive(one) && !isOutbid(one)));
    this.since = isShort ? (this.since ?? now) : null;
    const delay = LISTINGS_BEFORE_ALERT * fleet.settings.monitor_interval_s * SECOND;
    if (this.since !== null && now - this.since < delay) return;

    const pricedOut = (isShort && plan.priced_out) || null;
    const advice = searchFailed ? '' : ' Check offer_filter and the bans.';
    const noOffer = isShort && !pricedOut ? plan.explanation + advice : null;
    await setAlert(this.access, fleet, 'no_offer', noOffer);
    await setAlert(this.access, fleet, 'priced_out', pricedOut);
  }
}

const NO_PROGRESS_FOR = HOUR;
/** A sector that is stuck before its proof stays this near for ever, and keeps a worker for it. */
const IMMINENT_S = 1800;

/**
 * Alerts when work waits and no worker does any. The planner keeps such a fleet for the work, and
 * the controller kills a stalled worker only while others complete proofs, so it would bill for ever.
 */
export class NoProgressAlert {
  private since: Instant | null = null;

  constructor(private readonly access: FleetAccess) {}

  async check(situation: Situation): Promise<void> {
    const [{ fleet, observed }, now] = [situation, monotonicAt(situation)];
    const demand = knownDemand(situation);
    if (!demand) return;
    const running = instancesWhere(fleet, takesWork);
    const allIdle = running.every(({ uuid }) => observed.worker_health[uuid]?.idle_since);
    const imminent = demand.upcoming.some(({ in_s, count }) => count > 0 && in_s <= IMMINENT_S);
    const undone =
      demand.pending > 0 ? allIdle || demand.completions_per_hr === 0 : imminent && allIdle;
    const stands = running.length > 0 && undone;
    this.since = stands ? (this.since ?? now) : null;
    if (this.since !== null && now - this.since < NO_PROGRESS_FOR) return;

    const details =
      `They cost ${usd(sum(running.map(({ dph }) => dph)))} an hour. Read \`drover jobs\` and ` +
      'their logs, check that Curio is calling, and look for stuck sectors.';
    await setAlert(this.access, fleet, 'standstill', stands ? details : null);
  }
}
