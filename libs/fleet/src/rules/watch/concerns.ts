import type { NewEvent, Severity } from '../../events';
import type { Fault } from '../../model/lifecycle';
import { DAY, MINUTE, SECOND, spoken, type Instant } from '../../model/time';
import { budgetOf, usd } from '../../money/budget';
import { freshDemand, type Observed } from '../../observed/observed';
import { instancesWhere, isDueForDestruction, type Fleet } from '../../state/fleet';
import { mayBeBilling } from '../../state/instance';
import { instructionUnreadBy } from '../agent/actions';
import { clear, problem, raise, type Concern } from '../alerts';
import { inTurn, type Context } from '../decision';
import { DISPATCH_CONCERNS } from '../dispatch/concerns';
import { howToThaw } from '../launch';
import { mayYetShow } from '../market/look-up';
import { nodesFailing } from './curio-nodes';

/** Of credit: less than it takes to notice a warning. */
const CRITICAL_HOURS = 3;

const overBudget: Concern = (fleet, { now }) => {
  const { breach } = budgetOf(fleet, now);
  return (
    breach !== null &&
    problem(`Over budget: ${breach.message}. Drain workers, or raise the cap.`, {
      subjects: [breach.cap],
    })
  );
};

const demandStale: Concern = ({ settings }, { observed, now }) => {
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

const keyRejected: Concern = (_, { observed: { market } }) => {
  if (market.status === 'unknown') return 'unknown';
  if (market.key_rejected) {
    return problem('vast.ai rejects the API key, so nothing can be destroyed. Check VAST_API_KEY.');
  }
  return market.status === 'unreadable' ? 'unknown' : false;
};

const marketUnreadable: Concern = (fleet, { observed: { market }, now }) => {
  if (market.status === 'readable' || market.key_rejected) return false;
  if (market.status === 'unconfigured' && !fleet.instances.some(mayBeBilling)) return false;
  // One failed listing is weather.
  const lasting = now - market.since >= 2 * fleet.settings.monitor_interval_s * SECOND;
  if (!lasting || (market.status === 'unknown' && now - market.since < MINUTE)) return 'unknown';
  return problem(
    `The marketplace cannot be read (${market.problem ?? 'the provisioner has not reported'}), ` +
      'so the agent neither launches nor stops.',
  );
};

const lowCredit: Concern = (fleet, { observed: { credit_usd }, now }) => {
  if (credit_usd === null) return 'unknown';
  const { total_dph } = budgetOf(fleet, now);
  // Judged at no less than a dollar an hour, so that the warning comes before the first launch.
  const dph = Math.max(total_dph, Math.min(fleet.settings.max_dph, 1));
  return (
    credit_usd < 24 * dph &&
    problem(
      `The vast.ai account has ${usd(credit_usd)} of credit, which is less than a day at ` +
        `${usd(dph)} an hour. At zero, instances stop and their disks go on billing.`,
      credit_usd < CRITICAL_HOURS * dph ? { severity: 'critical' } : {},
    )
  );
};

const stillBilling: Concern = (fleet, { observed, now }) => {
  const patience = 10 * fleet.settings.monitor_interval_s * SECOND;
  const stuck = instancesWhere(
    fleet,
    (one) =>
      isDueForDestruction(fleet, one) &&
      one.rental !== null &&
      now - one.entered_at >= patience &&
      !mayYetShow(fleet, one, now - patience),
  );
  // Nothing could be destroyed during a freeze or an outage.
  if (stuck.length > 0 && now - observed.listening_since < patience) return 'unknown';
  const ids = stuck.map(({ rental }) => String(rental?.vast_id));
  return (
    stuck.length > 0 &&
    problem(
      `Killed over ${spoken(patience)} ago and still billing: rental ${ids.join(', ')}. Drover keeps ` +
        "trying to destroy it; you can also do so in vast.ai's console.",
      { subjects: ids },
    )
  );
};

const AFTER_FAILURES: Partial<Record<Fault, string>> = {
  account: 'Renting resumes when more credit shows.',
  network: 'Check that rentals can reach DROVER_PUBLIC_URL and the servers of the parameters.',
};

const launchesSuspended: Concern = ({
  launches: { suspension, failures_in_a_row, last_failure },
}) =>
  suspension !== null &&
  last_failure !== null &&
  problem(
    `${failures_in_a_row} launches in a row failed, so the agent's launches are suspended and ` +
      `single probes follow. The last: ${last_failure.reason.replace(/\.$/, '')}. ` +
      (AFTER_FAILURES[last_failure.fault] ?? 'Check `image`, `min_rate` and DROVER_PUBLIC_URL.'),
  );

const frozen: Concern = (fleet, { now }) =>
  fleet.frozen !== null &&
  problem(
    `The fleet is frozen: ${fleet.frozen}. Nothing is rented or destroyed, and the wait costs ` +
      `${usd(budgetOf(fleet, now).total_dph)} an hour. ${howToThaw(fleet)}`,
    { subjects: fleet.frozen_by.slice(-1) },
  );

const unreadInstruction: Concern = (fleet) => {
  const last = fleet.actions.findLast((one) => one.kind === 'launch' && !one.refusal);
  const waits = last?.status === 'pending' || last?.status === 'expired';
  const unread = waits && fleet.settings.mode !== 'observe' && instructionUnreadBy(fleet, last);
  if (!unread) return false;
  return problem(
    `No model can read instruction ${unread.id} (${JSON.stringify(unread.text.slice(0, 300))}), so ` +
      'launches wait for approval. See `drover actions`, or withdraw it.',
    { subjects: [String(unread.id)] },
  );
};

export const sweepingSince = ({ swept }: Observed, now: Instant): Instant =>
  now - swept.until > MINUTE ? now : swept.since;

const noGateway: Concern = (_, { observed, now }) => {
  if (now - observed.listened_until <= MINUTE) return false;
  // A controller that took no commands could not have heard one.
  if (now - sweepingSince(observed, now) <= MINUTE) return 'unknown';
  return problem(
    'No gateway is running, so workers cannot report and their deadlines are suspended.',
  );
};

const CONCERNS: Record<string, [Severity, Concern]> = {
  over_budget: ['critical', overBudget],
  demand_stale: ['warning', demandStale],
  key_rejected: ['critical', keyRejected],
  market_unreadable: ['warning', marketUnreadable],
  low_credit: ['warning', lowCredit],
  still_billing: ['critical', stillBilling],
  launches_suspended: ['warning', launchesSuspended],
  frozen: ['critical', frozen],
  unread_instruction: ['warning', unreadInstruction],
  // A log of 0.1.0 may hold it open.
  network_suspected: ['critical', () => false],
  nodes_failing: ['warning', nodesFailing],
  no_gateway: ['critical', noGateway],
  ...DISPATCH_CONCERNS,
};

/** Keeps one alert open for each concern, for as long as it lasts. */
export function watchConcerns(fleet: Fleet, context: Context): NewEvent[] {
  const steps = Object.entries(CONCERNS).map(([key, [severity, concern]]) => (current: Fleet) => {
    const found = concern(current, context);
    if (found === 'unknown') return [];
    if (!found) return clear(current, key);
    return raise(current, { key, severity, ...found, standing: true }, context.now);
  });
  return inTurn(fleet, context.now, steps);
}

/** An alert about one occurrence has no cause that could end. It goes when read and a day old. */
export const retireAlerts = (fleet: Fleet, { now }: Context): NewEvent[] =>
  [...fleet.alerts.values()]
    .filter(({ standing, acked, raised_at }) => !standing && acked && now - raised_at >= DAY)
    .flatMap(({ key }) => clear(fleet, key));
