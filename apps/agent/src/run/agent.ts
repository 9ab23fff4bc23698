import type { Situation } from '@drover/planner';
import type { AgentRun } from '@drover/bus';
import { SECOND, type Instant } from '@drover/fleet';
import { reportTrouble } from '../alerts';
import { Diagnostician } from '../diagnosis/diagnostician';
import type { Model } from '../model/model';
import type { FleetAccess, Logbook, Progress } from '../ports';
import type { Mail } from '../waking/inbox';
import { agendaOf, isNeeded, MOST_UNDONE_RUNS, type Agenda } from './agenda';
import { afterPassing, afterRun } from './progress';
import { Proposer } from './proposer';
import { conclude, resume } from './resume';
import { Run } from './run';
import { Shortage } from './shortage';
import { Standstill } from './standstill';
import { monotonicAt } from './monotonic';

/** A model that takes this long to fail is left alone for a while, so that it delays nothing. */
const SLOW_FAILURE = 10 * SECOND;

interface Bearings {
  progress: Progress;
  proposer: Proposer;
}

/** Looks at the fleet, and decides if there is cause to. The caller makes one look at a time. */
export class Agent {
  readonly diagnostician: Diagnostician;
  private readonly shortage: Shortage;
  private readonly standstill: Standstill;
  private bearings: Bearings | null = null;
  private modelRestsUntil: Instant = 0;

  constructor(
    private readonly access: FleetAccess,
    private readonly logbook: Logbook,
    private readonly model: Model | null,
  ) {
    this.diagnostician = new Diagnostician(access, model);
    this.shortage = new Shortage(access);
    this.standstill = new Standstill(access);
  }

  /** Returns the run, or null if there was nothing to record. */
  async look(mail: Mail, signal: AbortSignal): Promise<AgentRun | null> {
    const situation = await this.access.observe();
    const bearings = this.bearings ?? (await this.takeBearings(situation));
    // If this look breaks off, the next one finds out from the records how far it came.
    this.bearings = null;
    const plan = await bearings.proposer.propose(situation);
    await this.shortage.observed(situation, plan, bearings.proposer.searchFailed);
    await this.standstill.observed(situation);
    const agenda = agendaOf(situation, plan, mail, bearings.progress);
    const { run, progress } = await this.decide(agenda, bearings, signal);
    this.bearings = { ...bearings, progress };
    return run;
  }

  private async takeBearings(situation: Situation): Promise<Bearings> {
    const progress = await resume(this.logbook, situation);
    return { progress, proposer: await Proposer.resume(this.access, situation, progress.memory) };
  }

  private async decide(agenda: Agenda, { progress, proposer }: Bearings, signal: AbortSignal) {
    const { access, logbook, diagnostician } = this;
    const { situation, plan, messages, triggers } = agenda;
    const model = this.modelFor(agenda);
    const thinking = model !== null && triggers.length > 0;
    const plannerActs = model === null && (isNeeded(plan, situation) || agenda.is_plan_new);
    if (!thinking && !plannerActs && messages.length === 0) {
      proposer.remember(plan);
      return { run: null, progress: await this.passOver(agenda, progress) };
    }

    const begun = { ...progress, thinking, answering: messages.at(-1)?.id ?? progress.answered };
    if (thinking || messages.length > 0) await logbook.saveProgress(begun);
    const run = new Run(progress.next_run_id, agenda, { access, proposer, diagnostician });
    if (thinking) await run.byModel(model, signal);
    signal.throwIfAborted();
    if (!thinking || run.failure !== null) await run.byPlanner({ afresh: thinking });
    proposer.remember(run.plan);

    const { fleet, now } = await access.observe();
    const record = run.record(fleet, now);
    const next = { ...afterRun(begun, agenda, record, fleet), memory: proposer.memory };
    if (!thinking && messages.length === 0 && record.action_ids.length === 0) {
      return { run: null, progress: next };
    }
    await logbook.saveRun(record);
    const concluded = await conclude(logbook, record, next);
    if (thinking) await this.judgeModel(run, record, concluded, { ...situation, fleet, now });
    return { run: record, progress: concluded };
  }

  /** An operator's message is always worth a try. */
  private modelFor({ situation, messages }: Agenda): Model | null {
    const rests = monotonicAt(situation) < this.modelRestsUntil && messages.length === 0;
    return rests ? null : this.model;
  }

  private async passOver(agenda: Agenda, progress: Progress): Promise<Progress> {
    const { situation, plan } = agenda;
    if (!this.model) await reportTrouble(this.access, situation.fleet, 'model_failed', null);
    if (!isNeeded(plan, situation))
      await reportTrouble(this.access, situation.fleet, 'plan_undone', null);
    return afterPassing(progress, agenda);
  }

  private async judgeModel(
    run: Run,
    record: AgentRun,
    progress: Progress,
    { fleet, now }: Situation,
  ) {
    const wasSlow = run.failure !== null && record.duration_ms >= SLOW_FAILURE;
    this.modelRestsUntil = wasSlow
      ? monotonicAt({ fleet, now }) + fleet.settings.agent_interval_s * SECOND
      : 0;
    const undone =
      progress.undone_runs >= MOST_UNDONE_RUNS
        ? `The planner says: ${run.plan.explanation} The model says: ${record.summary}`
        : null;
    const overflow =
      run.left_out.length > 0
        ? `The agent no longer sees message ${run.left_out.join(', ')}. Withdraw some, or raise it.`
        : null;
    await reportTrouble(this.access, fleet, 'model_failed', run.failure);
    await reportTrouble(this.access, fleet, 'plan_undone', undone);
    await reportTrouble(this.access, fleet, 'instructions_overflow', overflow);
  }
}
