import type { z } from 'zod';
import type { Instant } from '../model/time';
import type { Observed } from '../observed/observed';
import type { Fleet } from '../state/fleet';
import * as actions from './agent/actions';
import * as alerts from './alerts';
import type { Context, Decision, Rule } from './decision';
import { reportStrike, reportUnhealthy } from './dispatch/blame';
import { reportLoans, reportResults } from './dispatch/loans';
import { confirm, freeze } from './freeze';
import * as machines from './machines';
import { attempt, reportCreate } from './market/create';
import { reportListing } from './market/listing';
import { reportLookUp } from './market/look-up';
import { ageMarket, reportCredit, reportTrouble } from './market/state';
import * as notes from './notes';
import { importRows } from './operator/import';
import * as instances from './operator/instances';
import * as instructions from './operator/instructions';
import { killAll, killOne } from './operator/kill';
import { configure, createFleet } from './operator/settings';
import { announceGateway, reportUrlCheck } from './watch/listening';
import { sweep } from './watch/sweep';
import { reportBenchmark, reportParams, reportRunning } from './worker/boot';
import { heartbeat } from './worker/heartbeat';
import { identify, register } from './worker/register';

/** Every command, named SENDER.VERB. NATS permissions say which service may be which sender. */
export const RULES = {
  'worker.register': register,
  'worker.identify': identify,
  'worker.params_done': reportParams,
  'worker.bench_done': reportBenchmark,
  'worker.running': reportRunning,
  'worker.heartbeat': heartbeat,
  'worker.listening': announceGateway,

  'operator.configure': configure,
  'operator.launch': instances.launch,
  'operator.kill': killOne,
  'operator.kill_all': killAll,
  'operator.drain': instances.drain,
  'operator.take_back': instances.takeBack,
  'operator.hold': instances.hold,
  'operator.release': instances.release,
  'operator.ban': machines.ban,
  'operator.unban': machines.unban,
  'operator.add_note': notes.addByOperator,
  'operator.remove_note': notes.remove,
  'operator.ack_alert': alerts.acknowledge,
  'operator.approve': actions.approve,
  'operator.reject': actions.reject,
  'operator.instruct': instructions.instruct,
  'operator.withdraw': instructions.withdraw,
  'operator.set_runbook': instructions.setRunbook,
  'operator.import': importRows,
  'operator.confirm': confirm,

  'agent.launch': actions.launch,
  'agent.stop': actions.stop,
  'agent.take_back': actions.takeBack,
  'agent.ban': actions.ban,
  'agent.add_note': notes.addByAgent,
  'agent.alert': alerts.raiseForAgent,
  'agent.finding': notes.recordFinding,

  'market.attempt': attempt,
  'market.created': reportCreate,
  'market.listing': reportListing,
  'market.look_up': reportLookUp,
  'market.trouble': reportTrouble,
  'market.credit': reportCredit,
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
