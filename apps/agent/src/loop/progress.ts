import type { AgentRun } from '@drover/bus';
import { HOUR, rfc3339, type Fleet } from '@drover/fleet';
import type { Situation } from '@drover/planner';
import { randomUUID } from 'node:crypto';
import { monotonicAt } from '../clock';
import type { Progress, Store } from '../ports';
import { isNeeded, MOST_UNDONE_RUNS, serves, type RunInput } from './input';
import { isEmpty, shapeOf } from './proposer';
import { actionsOf, summaryOf, verdictOf } from './summary';

/** With no record of what was answered, as after a restore, older messages are taken to be. */
const PRESUMED_ANSWERED_AFTER = HOUR;

/**
 * Where to go on from. A run that was cut off after it had acted is closed with a summary of
 * what it did, and not run again: a model that is asked twice for one more worker rents two.
 */
export async function resume(store: Store, situation: Situation): Promise<Progress> {
  const saved = await store.progress();
  const progress = saved ? withinLog(saved, situation) : firstProgress(situation);
  const id = progress.next_run_id;
  const recorded = await store.run(id);
  const run = recorded ?? interruptedRun(id, situation, progress);
  if (!run) {
    if (!saved) await store.saveProgress(progress);
    return { ...progress, answering: progress.answered, thinking: false };
  }
  if (!recorded) await store.saveRun(run);
  return conclude(store, run, progress);
}

/** The last steps of a recorded run. They can be repeated. */
export async function conclude(store: Store, run: AgentRun, progress: Progress): Promise<Progress> {
  const answers = progress.answering > progress.answered;
  const changed = run.verdict === 'acted' || run.action_ids.length > 0;
  if (answers || changed) await store.say(run.id, run.summary);
  const next = {
    ...progress,
    answered: progress.answering,
    thinking: false,
    next_run_id: randomUUID(),
  };
  await store.saveProgress(next);
  return next;
}

function firstProgress({ fleet, now }: Situation): Progress {
  const isOld = ({ created_at }: { created_at: number }) =>
    now - created_at > PRESUMED_ANSWERED_AFTER;
  const answered = fleet.instructions.findLast(isOld)?.id ?? 0;
  const blank = { thinking: false, read_seq: 0, raised: {}, undone_runs: 0, memory: null };
  return { ...blank, next_run_id: randomUUID(), answered, answering: answered };
}

/** A log that has lost its tail gives the lost messages' ids out again. */
function withinLog(progress: Progress, { fleet }: Situation): Progress {
  const last = fleet.last_id.instruction;
  const { answered, answering } = progress;
  return { ...progress, answered: Math.min(answered, last), answering: Math.min(answering, last) };
}

function interruptedRun(
  id: string,
  { fleet, now }: Situation,
  progress: Progress,
): AgentRun | null {
  const actions = actionsOf(fleet, id);
  const [first] = actions;
  if (!first) return null;
  const refusals = actions.flatMap(({ refusal }) => refusal ?? []);
  const effects = { actions, refusals, extras: [] };
  const advice = progress.answering > progress.answered ? ' Ask again for what is missing.' : '';
  return {
    id,
    started_at: rfc3339(first.created_at),
    duration_ms: now - first.created_at,
    trigger: 'unknown',
    decided_by: progress.thinking ? 'model' : 'planner',
    observation: '',
    tool_calls: [],
    verdict: verdictOf(effects),
    summary: `${summaryOf(effects, `${first.reason}.`)} The run was then interrupted.${advice}`,
    failure: 'The run was interrupted.',
    action_ids: actions.map((action) => action.id),
    tokens: { input: 0, output: 0 },
  };
}

const SHAPES_KEPT = 20;
/** A proposal that comes and goes with the noise in the queue is still the same one. */
const FORGET_AFTER = HOUR;

/** After a look that had nothing to decide. */
export function afterSkipping(progress: Progress, input: RunInput): Progress {
  const read = withRead(progress, input);
  if (isNeeded(input.plan, input.situation)) return read;
  return { ...read, undone_runs: 0, raised: withRaised(input, progress.raised) };
}

export function afterRun(
  progress: Progress,
  input: RunInput,
  run: AgentRun,
  fleet: Fleet,
): Progress {
  const { situation, plan } = input;
  const actions = actionsOf(fleet, run.id);
  const followed = actions.some((action) => serves(action, plan));
  const undone = run.decided_by === 'model' && isNeeded(plan, situation) && !followed;
  const undone_runs = undone ? progress.undone_runs + 1 : 0;
  // After a change, or when an offer has gone, the next plan is a new one even if it looks alike.
  const missed = actions.some(
    ({ refusal }) => refusal?.code === 'offer_gone' || refusal?.code === 'bid_too_low',
  );
  const startsOver = followed || (missed && undone_runs < MOST_UNDONE_RUNS);
  const raised = startsOver ? {} : withRaised(input, progress.raised);
  return { ...withRead(progress, input), raised, undone_runs };
}

const withRead = (progress: Progress, { unread }: RunInput): Progress => ({
  ...progress,
  read_seq: unread.at(-1)?.seq ?? progress.read_seq,
});

function withRaised({ situation, plan }: RunInput, raised: Progress['raised']): Progress['raised'] {
  const entries = Object.entries(raised);
  if (isEmpty(plan)) {
    return Object.fromEntries(
      entries.filter(([, at]) => monotonicAt(situation) - at < FORGET_AFTER),
    );
  }
  const kept = Object.fromEntries(entries.slice(-SHAPES_KEPT));
  return { ...kept, [shapeOf(plan, situation.fleet)]: monotonicAt(situation) };
}
