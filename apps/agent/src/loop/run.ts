import type { AgentRun } from '@drover/bus';
import { inLines, rfc3339, type Fleet } from '@drover/fleet';
import type { Plan } from '@drover/planner';
import { monotonicAt } from '../clock';
import { dailyAllowance, tokensUsedUp, USED_UP } from '../model/allowance';
import type { Model } from '../model/model';
import { promptOf, SYSTEM_PROMPT } from '../prompt/prompt';
import { roomBeside } from '../prompt/tokens';
import { observation } from '../prompt/views';
import { RunCommands } from './commands';
import { isNeeded, mayOverrule, serves, type RunInput } from './input';
import { isEmpty } from './proposer';
import { actionsOf, summaryOf, verdictOf } from './summary';
import { toolsFor, type ToolDeps } from './tools';

const MOST_STEPS = 8;
/** Far more than an answer needs. It stops a model that repeats itself from filling the thread. */
const LONGEST_SUMMARY = 20_000;
const IGNORED_PLAN =
  "It left the planner's proposal undone, with no message, note or runbook to go by.";

type RunDeps = Omit<ToolDeps, 'commands' | 'takePlan'>;

/** One decision: by the model, by the planner, or by the planner after the model has failed. */
export class Run {
  private readonly commands: RunCommands;
  private tokens = { input: 0, output: 0 };
  private modelText: string | null = null;
  private tookPlan = false;
  private shown: string;
  /** The latest plan that this run has seen. */
  plan: Plan;
  failure: string | null = null;
  /** The ids of the operators' messages that did not fit the model's context. */
  left_out: number[] = [];

  constructor(
    private readonly id: string,
    private readonly input: RunInput,
    private readonly deps: RunDeps,
  ) {
    const { situation, plan } = input;
    this.commands = new RunCommands(deps.access, id, (offer) =>
      deps.proposer.avoid(offer, situation),
    );
    this.plan = plan;
    this.shown = observation(situation, plan);
  }

  async byModel(model: Model, signal: AbortSignal): Promise<void> {
    const { input, deps, commands } = this;
    const { settings } = input.situation.fleet;
    const budget = settings.context_tokens;
    const takePlan = () => {
      this.tookPlan = true;
      return this.freshPlan();
    };
    const tools = toolsFor({ ...deps, commands, takePlan }, settings);
    const { text, left_out } = promptOf(input, roomBeside(budget, SYSTEM_PROMPT, tools));
    [this.shown, this.left_out] = [text, left_out];
    commands.unread_instruction = left_out.at(-1);
    const talk = await model.converse({
      ...{ system: SYSTEM_PROMPT, prompt: text, tools },
      ...{ budget, steps: MOST_STEPS, allowance: dailyAllowance(deps.access), signal },
    });
    commands.calls.push(...talk.calls);
    this.tokens = talk.tokens;
    this.failure = talk.failure ?? ((await this.ignoredPlan()) ? IGNORED_PLAN : null);
    if (this.failure === null) this.modelText = talk.text;
  }

  private async ignoredPlan(): Promise<boolean> {
    const { plan, situation } = this.input;
    if (this.tookPlan || !isNeeded(plan, situation) || mayOverrule(plan, situation)) return false;
    const { fleet } = await this.deps.access.observe();
    return !actionsOf(fleet, this.id).some((action) => serves(action, plan));
  }

  /** `afresh` if the fleet may have changed since the input was gathered. */
  async byPlanner({ afresh }: { afresh: boolean }): Promise<void> {
    const plan = afresh ? await this.freshPlan() : this.plan;
    const observes = this.input.situation.fleet.settings.mode === 'observe';
    if (isEmpty(plan) || (observes && !this.input.is_plan_new)) return;
    const { fleet } = await this.deps.access.observe();
    this.commands.unread_instruction = fleet.instructions.at(-1)?.id;
    const result = await this.commands.apply(plan);
    this.commands.calls.push({
      name: 'apply_plan',
      arguments: { reason: plan.explanation },
      result,
    });
  }

  record(fleet: Fleet, endedAt: number): AgentRun {
    const { id, input, commands } = this;
    const effects = {
      actions: actionsOf(fleet, id),
      refusals: commands.refusals,
      extras: commands.extras,
    };
    const told = fleet.actions.filter((one) => one.run_id === id || commands.proposals.has(one.id));
    return {
      id,
      started_at: rfc3339(input.situation.now),
      duration_ms: monotonicAt({ fleet, now: endedAt }) - monotonicAt(input.situation),
      trigger: input.triggers.join(', ') || 'a proposal that is still undone',
      decided_by: this.modelText === null ? 'planner' : 'model',
      observation: this.shown,
      tool_calls: commands.calls,
      verdict: verdictOf(effects),
      summary: `${summaryOf({ ...effects, actions: told }, this.why())}${this.unreadNotice()}`,
      failure: this.failure,
      action_ids: effects.actions.map((action) => action.id),
      tokens: this.tokens,
    };
  }

  private async freshPlan(): Promise<Plan> {
    this.plan = await this.deps.proposer.propose(await this.deps.access.observe());
    return this.plan;
  }

  private why(): string {
    if (this.modelText) return inLines(this.modelText, LONGEST_SUMMARY);
    // The planner's sentence is "What to do: why". What was done is told from the log.
    return this.plan.explanation.replace(/^[^:]*: /, '');
  }

  private unreadNotice(): string {
    if (this.input.messages.length === 0 || this.modelText !== null) return '';
    return ` ${this.whyUnread()} Your message is kept, but the planner cannot read it, so its launches wait for approval until you withdraw it.`;
  }

  private whyUnread(): string {
    if (this.failure === USED_UP || tokensUsedUp(this.input.situation)) return USED_UP;
    return this.failure
      ? `The model failed. ${this.failure}`
      : 'No model is configured (DROVER_MODEL).';
  }
}
