import type { AgentRun } from '@drover/bus';
import { oneLine, plural, sum, usd, type Action, type Fleet, type Refusal } from '@drover/fleet';

/** What a run really did. Its actions come from the log, and never from the model's word. */
interface RunEffects {
  actions: readonly Action[];
  refusals: readonly Pick<Refusal, 'message'>[];
  extras: readonly string[];
}

const VERBS: Record<Action['kind'], [toDo: string, done: string]> = {
  take_back: ['take back', 'took back'],
  launch: ['launch', 'launched'],
  stop: ['stop', 'stopped'],
  ban: ['ban', 'banned'],
  raise_bid: ['raise the bid for', 'raised the bid for'],
};

export const actionsOf = (fleet: Fleet, runId: string): Action[] =>
  fleet.actions.filter(({ run_id }) => run_id === runId);

export function verdictOf({ actions, refusals, extras }: RunEffects): AgentRun['verdict'] {
  if (extras.length > 0 || actions.some(({ status }) => status === 'done')) return 'acted';
  if (actions.some(({ status }) => status !== 'refused')) return 'proposed';
  return actions.length + refusals.length > 0 ? 'refused' : 'nothing';
}

/** "Launched 2 workers (130 proofs/h, $1.20/h): why." `why` has its own full stop. */
export function summaryOf({ actions, refusals, extras }: RunEffects, why: string): string {
  const accepted = actions.filter(({ status }) => status !== 'refused');
  const clauses = [...groups(accepted).map(clauseOf), ...extras];
  const done = clauses.join(' and ') || 'no change';
  const sentence = `${done.charAt(0).toUpperCase()}${done.slice(1)}: ${why}`;
  const [first] = refusals;
  if (!first) return sentence;
  const were = refusals.length === 1 ? 'was' : 'were';
  return `${sentence} ${plural(refusals.length, 'request')} ${were} refused: ${oneLine(first.message, 300)}`;
}

function groups(actions: readonly Action[]): [Action, ...Action[]][] {
  const byKind = new Map<string, [Action, ...Action[]]>();
  for (const action of actions) {
    const key = `${action.kind} ${action.status}`;
    byKind.set(key, [action, ...(byKind.get(key) ?? [])]);
  }
  return [...byKind.values()];
}

function clauseOf(actions: [Action, ...Action[]]): string {
  const [{ kind, status }] = actions;
  const [toDo, done] = VERBS[kind];
  const rate = Math.round(sum(actions.map(({ expected_rate }) => expected_rate ?? 0)));
  const price = usd(sum(actions.map(({ dph }) => dph ?? 0)));
  const bids = kind === 'launch' ? actions.filter(({ bid }) => bid !== undefined).length : 0;
  const mix = bids > 0 ? `${plural(bids, 'bid')}, ` : '';
  const what =
    kind === 'ban'
      ? `machine ${actions.map(({ machine_id }) => machine_id).join(', ')}`
      : `${plural(actions.length, 'worker')} (${mix}${rate} proofs/h, ${price}/h)`;
  if (status === 'done') return `${done} ${what}`;
  return `${status === 'proposed' ? 'would' : 'asked for approval to'} ${toDo} ${what}`;
}
