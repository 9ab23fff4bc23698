import type { Situation } from '@drover/planner';
import type { AgentRun } from '@drover/bus';
import { HOUR, rfc3339 } from '@drover/fleet';
import { randomUUID } from 'node:crypto';
import type { Logbook, Progress } from '../ports';
import { account, actionsOf, verdictOf } from './account';

/** With no record of what was answered, as after a restore, older messages are taken to be. */
const PRESUMED_ANSWERED_AFTER = HOUR;

/**
 * Where to go on from. A run that was cut off after it had acted is closed with an account of
 * what it did, and not run again: a model that is asked twice for one more worker rents two.
 */
export async function resume(logbook: Logbook, situation: Situation): Promise<Progress> {
  const saved = await logbook.progress();
  const progress = saved ? withinLog(saved, situation) : firstProgress(situation);
  const id = progress.next_run_id;
  const recorded = await logbook.run(id);
  const run = recorded ?? interruptedRun(id, situation, progress);
  if (!run) {
    if (!saved) await logbook.saveProgress(progress);
    return { ...progress, answering: progress.answered, thinking: false };
  }
  if (!recorded) await logbook.saveRun(run);
  return conclude(logbook, run, progress);
}

/** The last steps of a recorded run. They can be repeated. */
export async function conclude(
  logbook: Logbook,
  run: AgentRun,
  progress: Progress,
): Promise<Progress> {
  const answers = progress.answering > progress.answered;
  const changed = run.verdict === 'acted' || run.action_ids.length > 0;
  if (answers || changed) await logbook.say(run.id, run.summary);
  const next = {
    ...progress,
    answered: progress.answering,
    thinking: false,
    next_run_id: randomUUID(),
  };
  await logbook.saveProgress(next);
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
  const deeds = { actions, refusals, asides: [] };
  const advice = progress.answering > progress.answered ? ' Ask again for what is missing.' : '';
  return {
    id,
    started_at: rfc3339(first.created_at),
    duration_ms: now - first.created_at,
    trigger: 'unknown',
    decided_by: progress.thinking ? 'model' : 'planner',
    observation: '',
    tool_calls: [],
    verdict: verdictOf(deeds),
    summary: `${account(deeds, `${first.reason}.`)} The run was then interrupted.${advice}`,
    failure: 'The run was interrupted.',
    action_ids: actions.map((action) => action.id),
    tokens: { input: 0, output: 0 },
  };
}
