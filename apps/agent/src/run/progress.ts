import type { AgentRun } from '@drover/bus';
import { HOUR, type Action, type Fleet } from '@drover/fleet';
import type { Plan } from '@drover/planner';
import type { Progress } from '../ports';
import { actionsOf } from './account';
import { isNeeded, MOST_UNDONE_RUNS, type Agenda } from './agenda';
import { isEmpty, shapeOf } from './proposer';
import { monotonicAt } from './monotonic';

const SHAPES_KEPT = 20;
/** A proposal that comes and goes with the noise in the queue is still the same one. */
const FORGET_AFTER = HOUR;

/** After a look that had nothing to decide. */
export function afterPassing(progress: Progress, agenda: Agenda): Progress {
  const read = withRead(progress, agenda);
  if (isNeeded(agenda.plan, agenda.situation)) return read;
  return { ...read, undone_runs: 0, raised: withRaised(agenda, progress.raised) };
}

export function afterRun(
  progress: Progress,
  agenda: Agenda,
  run: AgentRun,
  fleet: Fleet,
): Progress {
  const { situation, plan } = agenda;
  const actions = actionsOf(fleet, run.id);
  const followed = actions.some((action) => serves(action, plan));
  const undone = run.decided_by === 'model' && isNeeded(plan, situation) && !followed;
  const undone_runs = undone ? progress.undone_runs + 1 : 0;
  // After a change, or when an offer has gone, the next plan is a new one even if it looks alike.
  const missed = actions.some(({ refusal }) => refusal?.code === 'offer_gone');
  const startsOver = followed || (missed && undone_runs < MOST_UNDONE_RUNS);
  const raised = startsOver ? {} : withRaised(agenda, progress.raised);
  return { ...withRead(progress, agenda), raised, undone_runs };
}

/** Whether an action moves the fleet the way that the plan does, by whichever machine. */
function serves({ kind, status }: Action, { launches, take_backs, stops }: Plan): boolean {
  if (kind === 'ban' || (status !== 'done' && status !== 'pending')) return false;
  return kind === 'stop' ? stops.length > 0 : launches.length + take_backs.length > 0;
}

const withRead = (progress: Progress, { unread }: Agenda): Progress => ({
  ...progress,
  read_seq: unread.at(-1)?.seq ?? progress.read_seq,
});

function withRaised({ situation, plan }: Agenda, raised: Progress['raised']): Progress['raised'] {
  const entries = Object.entries(raised);
  if (isEmpty(plan)) {
    return Object.fromEntries(
      entries.filter(([, at]) => monotonicAt(situation) - at < FORGET_AFTER),
    );
  }
  const kept = Object.fromEntries(entries.slice(-SHAPES_KEPT));
  return { ...kept, [shapeOf(plan, situation.fleet)]: monotonicAt(situation) };
}
