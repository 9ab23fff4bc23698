import type { z } from 'zod';
import type { Context, Decision, Rule } from './decision';
import type { Instant } from './model/time';
import type { Observed } from './observed';
import * as alerts from './rules/alerts';
import { createToken, revokeToken } from './rules/api-tokens';
import * as approvals from './rules/approvals';
import { ban, unban } from './rules/bans';
import { changeBid, reportBid } from './rules/bid-changes';
import { reportBenchmark, reportParams, reportRunning } from './rules/boot';
import { reportCharges } from './rules/charges';
import { configure, createFleet } from './rules/configure';
import { attempt, reportCreate } from './rules/create';
import { reportCredit } from './rules/credit';
import { drain, takeBack } from './rules/drain';
import { confirm, freeze } from './rules/freeze';
import { heartbeat } from './rules/health';
import { hold, release } from './rules/holds';
import { importRows } from './rules/import';
import { killAll, killOne } from './rules/kill';
import { launch } from './rules/launch';
import { reportListing, reportLookUp } from './rules/listing';
import { reportLoans, reportResults } from './rules/loans';
import { ageMarket, reportTrouble } from './rules/market-status';
import * as notes from './rules/notes';
import { announceGateway, reportUrlCheck } from './rules/reachability';
import { identify, register } from './rules/register';
import { cancelRollout, launchSuccessor, startRollout } from './rules/rollout';
import { reportStrike, reportUnhealthy } from './rules/suspensions';
import { reportTokens } from './rules/tokens';
import type { Fleet } from './state/fleet';
import { sweep } from './sweep';

/** Every command, named SENDER.VERB. NATS permissions say which service may be which sender. */
const RULES = {
  'worker.register': register,
  'worker.identify': identify,
  'worker.params_done': reportParams,
  'worker.bench_done': reportBenchmark,
  'worker.running': reportRunning,
  'worker.heartbeat': heartbeat,
  'worker.listening': announceGateway,

  'operator.configure': configure,
  'operator.launch': launch,
  'operator.bid': changeBid,
  'operator.kill': killOne,
  'operator.kill_all': killAll,
  'operator.drain': drain,
  'operator.take_back': takeBack,
  'operator.hold': hold,
  'operator.release': release,
  'operator.ban': ban,
  'operator.unban': unban,
  'operator.add_note': notes.addOperatorNote,
  'operator.remove_note': notes.removeNote,
  'operator.ack_alert': alerts.acknowledge,
  'operator.approve': approvals.approve,
  'operator.reject': approvals.reject,
  'operator.instruct': notes.instruct,
  'operator.withdraw': notes.withdraw,
  'operator.set_runbook': notes.setRunbook,
  'operator.import': importRows,
  'operator.confirm': confirm,
  'operator.create_token': createToken,
  'operator.revoke_token': revokeToken,
  'operator.start_rollout': startRollout,
  'operator.cancel_rollout': cancelRollout,

  'agent.launch': approvals.launch,
  'agent.launch_successor': launchSuccessor,
  'agent.raise_bid': approvals.raiseBid,
  'agent.stop': approvals.stop,
  'agent.take_back': approvals.takeBack,
  'agent.ban': approvals.ban,
  'agent.add_note': notes.addAgentNote,
  'agent.alert': alerts.raiseForAgent,
  'agent.finding': notes.recordFinding,
  'agent.used_tokens': reportTokens,

  'market.attempt': attempt,
  'market.created': reportCreate,
  'market.bid_placed': reportBid,
  'market.listing': reportListing,
  'market.look_up': reportLookUp,
  'market.trouble': reportTrouble,
  'market.credit': reportCredit,
  'market.charges': reportCharges,
  'market.url_check': reportUrlCheck,

  'dispatcher.loans': reportLoans,
  'dispatcher.results': reportResults,
  'dispatcher.strike': reportStrike,
  'dispatcher.unhealthy': reportUnhealthy,

  'service.alert': alerts.raiseForService,
  'service.clear_alert': alerts.clearForService,
  'service.freeze': freeze,

  'controller.create_fleet': createFleet,
  'controller.sweep': sweep,
};

type Rules = typeof RULES;
export type CommandName = keyof Rules;

/** A command as it is sent, and as a rule gets it once its defaults are filled in. */
export type CommandInput<N extends CommandName> = z.input<Rules[N]['schema']>;
export type Command<N extends CommandName> = z.output<Rules[N]['schema']>;
export type Reply<N extends CommandName> =
  ReturnType<Rules[N]['decide']> extends Decision<infer R> ? R : never;

export const isCommandName = (name: string): name is CommandName => Object.hasOwn(RULES, name);

export const ruleFor = <N extends CommandName>(name: N) =>
  RULES[name] as unknown as Rule<z.ZodType<Command<N>>, Reply<N>>;

export const decide = <N extends CommandName>(
  fleet: Fleet,
  name: N,
  command: Command<N>,
  context: Context,
): Decision<Reply<N>> => ruleFor(name).decide(fleet, command, context);

/** What is observed after a command, given the fleet before and after it. */
export function observedAfter<N extends CommandName>(
  observed: Observed,
  name: N,
  command: Command<N>,
  { before, after, now }: { before: Fleet; after: Fleet; now: Instant },
): Observed {
  const learned = ruleFor(name).observe?.(observed, command, before, now) ?? observed;
  const updated = ageMarket(learned, before.settings, now);
  // Workers come back one by one after a freeze. The slow ones get a whole deadline.
  return before.frozen !== null && after.frozen === null
    ? { ...updated, listening_since: now }
    : updated;
}
