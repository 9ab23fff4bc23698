import type { AgentRun } from '@drover/bus';
import { oneLine, SECOND, type Instant } from '@drover/fleet';
import type { Situation } from '@drover/planner';
import { NoOfferAlert, NoProgressAlert, setAlert } from '../alerts';
import { monotonicAt } from '../clock';
import { Diagnoser } from '../diagnosis/diagnoser';
import { tokensUsedUp, USED_UP } from '../model/allowance';
import type { Model } from '../model/model';
import type { FleetAccess, Progress, Store } from '../ports';
import type { Updates } from './inbox';
import { isNeeded, MOST_UNDONE_RUNS, runInputOf, type RunInput } from './input';
import { afterRun, afterSkipping, conclude, resume } from './progress';
import { Proposer } from './proposer';
import { continueRollout } from './rollout';
import { Run } from './run';

/** A model that takes this long to fail is left alone for a while, so that it delays nothing. */
const SLOW_FAILURE = 10 * SECOND;

interface LoopState {
  progress: Progress;
  proposer: Proposer;
}

/** Looks at the fleet, and decides if there is cause to. The caller makes one look at a time. */
export class Agent {
  readonly diagnoser: Diagnoser;
  private readonly noOffer: NoOfferAlert;
  private readonly noProgress: NoProgressAlert;
  private state: LoopState | null = null;
  private modelPausedUntil: Instant = 0;

  constructor(
    private readonly access: FleetAccess,
    private readonly store: Store,
    private readonly model: Model | null,
  ) {
    this.diagnoser = new Diagnoser(access, model);
    this.noOffer = new NoOfferAlert(access);
    this.noProgress = new NoProgressAlert(access);
  }

  /** Returns the run, or null if there was nothing to record. */
  async look(updates: Updates, signal: AbortSignal): Promise<AgentRun | null> {
    let situation = await this.access.observe();
    const state = this.state ?? (await this.restore(situation));
    // If this look breaks off, the next one finds out from the records how far it came.
    this.state = null;
    // First, or a fleet at its cap would never leave room for a successor.
    if (await continueRollout(this.access, state.proposer, situation))
      situation = await this.access.observe();
    const plan = await state.proposer.propose(situation);
    await this.noOffer.check(situation, plan, state.proposer.searchFailed);
    await this.noProgress.check(situation);
    await this.alertOnTokens(situation);
    const input = runInputOf(situation, plan, updates, state.progress);
    const { run, progress } = await this.decide(input, state, signal);
    this.state = { ...state, progress };
    return run;
  }

  private async restore(situation: Situation): Promise<LoopState> {
    const progress = await resume(this.store, situation);
    return { progress, proposer: await Proposer.resume(this.access, situation, progress.memory) };
  }

  private async decide(input: RunInput, { progress, proposer }: LoopState, signal: AbortSignal) {
    const { access, store, diagnoser } = this;
    const { situation, plan, messages, triggers } = input;
    const model = this.modelFor(input);
    const thinking = model !== null && triggers.length > 0;
    const plannerActs = model === null && (isNeeded(plan, situation) || input.is_plan_new);
    if (!thinking && !plannerActs && messages.length === 0) {
      proposer.remember(plan);
      return { run: null, progress: await this.skip(input, progress) };
    }

    const begun = { ...progress, thinking, answering: messages.at(-1)?.id ?? progress.answered };
    if (thinking || messages.length > 0) await store.saveProgress(begun);
    const run = new Run(progress.next_run_id, input, { access, proposer, diagnoser });
    if (thinking) await run.byModel(model, signal);
    signal.throwIfAborted();
    if (!thinking || run.failure !== null) await run.byPlanner({ afresh: thinking });
    proposer.remember(run.plan);

    const { fleet, now } = await access.observe();
    const record = run.record(fleet, now);
    const next = { ...afterRun(begun, input, record, fleet), memory: proposer.memory };
    if (!thinking && messages.length === 0 && record.action_ids.length === 0) {
      return { run: null, progress: next };
    }
    await store.saveRun(record);
    const concluded = await conclude(store, record, next);
    if (thinking) await this.alertOnModel(run, record, concluded, { ...situation, fleet, now });
    return { run: record, progress: concluded };
  }

  /** An operator's message is worth a try even after a slow failure. */
  private modelFor({ situation, messages }: RunInput): Model | null {
    const isPaused = monotonicAt(situation) < this.modelPausedUntil && messages.length === 0;
    return isPaused || tokensUsedUp(situation) ? null : this.model;
  }

  private async skip(input: RunInput, progress: Progress): Promise<Progress> {
    const { situation, plan } = input;
    if (!this.model) await setAlert(this.access, situation.fleet, 'model_failed', null);
    if (!isNeeded(plan, situation))
      await setAlert(this.access, situation.fleet, 'plan_undone', null);
    return afterSkipping(progress, input);
  }

  private alertOnTokens(situation: Situation): Promise<void> {
    const limit = situation.fleet.settings.max_daily_tokens;
    const details = this.model && tokensUsedUp(situation) ? `The limit is ${limit}.` : null;
    return setAlert(this.access, situation.fleet, 'tokens_used_up', details);
  }

  private async alertOnModel(
    run: Run,
    record: AgentRun,
    progress: Progress,
    { fleet, now }: Situation,
  ) {
    // The day's tokens have an alert of their own.
    const failure = run.failure === USED_UP ? null : run.failure;
    const wasSlow = failure !== null && record.duration_ms >= SLOW_FAILURE;
    this.modelPausedUntil = wasSlow
      ? monotonicAt({ fleet, now }) + fleet.settings.agent_interval_s * SECOND
      : 0;
    const undone =
      progress.undone_runs >= MOST_UNDONE_RUNS
        ? `The planner says: ${run.plan.explanation} The model says: ${oneLine(record.summary, 1000)}`
        : null;
    const overflow =
      run.left_out.length > 0
        ? `The agent no longer sees message ${run.left_out.join(', ')}. Withdraw some, or raise it.`
        : null;
    await setAlert(this.access, fleet, 'model_failed', failure);
    await setAlert(this.access, fleet, 'plan_undone', undone);
    await setAlert(this.access, fleet, 'instructions_overflow', overflow);
  }
}
