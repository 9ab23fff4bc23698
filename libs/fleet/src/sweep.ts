import { z } from 'zod';
import { inTurn, record, rule, type Context } from './decision';
import type { NewEvent, Severity } from './events';
import { clear, raise, retireAlerts, type AlertCheck } from './rules/alerts';
import { expireApprovals, unreadInstruction } from './rules/approvals';
import { enforceBans } from './rules/bans';
import { overBudget } from './rules/budget';
import { checkContracts } from './rules/contracts';
import { lowCredit } from './rules/credit';
import { checkCurioNodes, nodesFailing } from './rules/curio-nodes';
import { stillBilling } from './rules/destroy';
import { fleetFrozen, freezeIfUnreachable, thawIfReachable } from './rules/freeze';
import { enforceDeadlines } from './rules/health';
import { launchesSuspended } from './rules/launch-rate';
import { keyRejected, marketUnreadable } from './rules/market-status';
import { dropAllClaims } from './rules/ownership';
import { noGateway, sweepingSince } from './rules/reachability';
import { advanceRollout } from './rules/rollout';
import { moneyRunningOut, stopBeforeCap } from './rules/running-out';
import { demandStale, notAttached, shortTimeout, underfed } from './rules/sizing';
import { killStalled } from './rules/stalls';
import { killSuspended, workerSuspended } from './rules/suspensions';
import type { Fleet } from './state/fleet';

export type Check = (fleet: Fleet, context: Context) => NewEvent[];

/** In order: a freeze begins before the kills, and ends after them so that deadlines start afresh. */
const CHECKS: Check[] = [
  freezeIfUnreachable,
  enforceBans,
  killSuspended,
  checkCurioNodes,
  enforceDeadlines,
  killStalled,
  checkContracts,
  advanceRollout,
  stopBeforeCap,
  thawIfReachable,
  dropAllClaims,
  expireApprovals,
  checkAlerts,
  retireAlerts,
];

/** These need only the instance, its health, the settings and the freeze to know whether to act. */
export const INSTANCE_CHECKS: Check[] = [enforceDeadlines, checkContracts];
export const FLEET_CHECKS = CHECKS.filter((check) => !INSTANCE_CHECKS.includes(check));

/** Everything that follows from the passing of time. The controller sends it to itself when due. */
export const sweep = rule(
  z.object({}),
  (fleet, _, context) => {
    const steps = CHECKS.map((check) => (current: Fleet) => check(current, context));
    return record(...inTurn(fleet, context.now, steps));
  },
  (observed, _, { instances }, now) => ({
    ...observed,
    swept: { since: sweepingSince(observed, now), until: now },
    worker_health: observed.worker_health.filter((__, uuid) => instances.has(uuid)),
  }),
);

const ALERT_CHECKS: Record<string, [Severity, AlertCheck]> = {
  over_budget: ['critical', overBudget],
  money_running_out: ['warning', moneyRunningOut],
  demand_stale: ['warning', demandStale],
  key_rejected: ['critical', keyRejected],
  market_unreadable: ['warning', marketUnreadable],
  low_credit: ['warning', lowCredit],
  still_billing: ['critical', stillBilling],
  launches_suspended: ['warning', launchesSuspended],
  frozen: ['critical', fleetFrozen],
  unread_instruction: ['warning', unreadInstruction],
  // A log of 0.1.0 may hold it open.
  network_suspected: ['critical', () => false],
  nodes_failing: ['warning', nodesFailing],
  no_gateway: ['critical', noGateway],
  not_attached: ['warning', notAttached],
  underfed: ['warning', underfed],
  short_timeout: ['warning', shortTimeout],
  worker_suspended: ['warning', workerSuspended],
};

/** Keeps one alert open for each check that finds a problem, for as long as that lasts. */
function checkAlerts(fleet: Fleet, context: Context): NewEvent[] {
  const steps = Object.entries(ALERT_CHECKS).map(([key, [severity, check]]) => (current: Fleet) => {
    const found = check(current, context);
    if (found === 'unknown') return [];
    if (!found) return clear(current, key);
    return raise(current, { key, severity, ...found, standing: true }, context.now);
  });
  return inTurn(fleet, context.now, steps);
}
