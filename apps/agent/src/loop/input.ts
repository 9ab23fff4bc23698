import { plural, SECOND, type Action, type Instruction } from '@drover/fleet';
import type { Plan, Situation } from '@drover/planner';
import { monotonicAt } from '../clock';
import type { Progress } from '../ports';
import { isNews, type Line, type Updates } from './inbox';
import { isEmpty, shapeOf } from './proposer';

export const MOST_UNDONE_RUNS = 3;
const MESSAGES_PER_RUN = 5;

/** What one look has found. */
export interface RunInput {
  situation: Situation;
  plan: Plan;
  /** Operators' messages that await their answer. */
  messages: Instruction[];
  /** The thread, as far as the agent has dealt with it, and since. */
  history: Line[];
  unread: Line[];
  is_plan_new: boolean;
  /** Why a model would have to think, in words. Empty if nothing is new. */
  triggers: string[];
}

export function runInputOf(
  situation: Situation,
  plan: Plan,
  updates: Updates,
  progress: Progress,
): RunInput {
  const [{ fleet }, now] = [situation, monotonicAt(situation)];
  const messages = fleet.instructions
    .filter(({ id }) => id > progress.answered)
    .slice(0, MESSAGES_PER_RUN);
  // Operators' messages are taken from the log, which has them first and keeps them for ever.
  const thread = updates.thread.filter(({ value }) => value.role !== 'operator');
  const unread = thread.filter(({ seq }) => seq > progress.read_seq);
  const news = unread.filter(isNews).length;

  const raisedAt = progress.raised[shapeOf(plan, fleet)];
  const is_plan_new = !isEmpty(plan) && raisedAt === undefined;
  const isOverdue =
    isNeeded(plan, situation) &&
    progress.undone_runs < MOST_UNDONE_RUNS &&
    now - (raisedAt ?? now) >= fleet.settings.agent_interval_s * SECOND;

  const triggers = [
    messages.length > 0 && plural(messages.length, 'operator message'),
    news > 0 && `${plural(news, 'change')} in the thread`,
    updates.demand_changed && 'a change in demand',
    is_plan_new && 'a new proposal',
    isOverdue && 'a proposal that is still undone',
  ].filter((trigger) => trigger !== false);
  const history = thread.slice(0, thread.length - unread.length);
  return { situation, plan, messages, history, unread, is_plan_new, triggers };
}

/** In observe nothing is ever carried out, so nothing can be overdue. */
export const isNeeded = (plan: Plan, { fleet }: Situation): boolean =>
  !isEmpty(plan) && fleet.settings.mode !== 'observe';

/** Whether an action moves the fleet the way that the plan does, by whichever machine. */
export function serves(
  { kind, status }: Action,
  { launches, take_backs, raises, stops }: Plan,
): boolean {
  if (kind === 'ban' || (status !== 'done' && status !== 'pending')) return false;
  return kind === 'stop'
    ? stops.length > 0
    : launches.length + take_backs.length + raises.length > 0;
}

/** A model may overrule the planner only where there is something that the planner cannot read. */
export function mayOverrule(
  { launches, take_backs, raises, stops }: Plan,
  { fleet }: Situation,
): boolean {
  const workers = [...take_backs, ...raises, ...stops].map(({ uuid }) => fleet.instances.get(uuid));
  const machines = new Set([...launches, ...workers].map((one) => one?.machine_id));
  const isNoted = fleet.notes.some(({ machine_id }) => machines.has(machine_id));
  return isNoted || fleet.instructions.length > 0 || fleet.runbook.trim() !== '';
}
