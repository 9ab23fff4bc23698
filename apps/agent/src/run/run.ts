import type { AgentRun } from '@drover/bus';
import { oneLine, rfc3339, type Fleet } from '@drover/fleet';
import type { Plan } from '@drover/planner';
import type { Diagnostician } from '../diagnosis/diagnostician';
import type { Model } from '../model/model';
import type { FleetAccess } from '../ports';
import { briefing } from '../prompt/briefing';
import { SYSTEM_PROMPT } from '../prompt/system';
import { roomBeside } from '../prompt/tokens';
import { observation } from '../prompt/views';
import { account, actionsOf, verdictOf } from './account';
import type { Agenda } from './agenda';
import { Hands } from './hands';
import { monotonicAt } from './monotonic';
import { isEmpty, type Proposer } from './proposer';
import { toolsFor } from './tools';

const MOST_STEPS = 8;
const LONGEST_SUMMARY = 2000;

export interface Means {
  access: FleetAccess;
  proposer: Proposer;
  diagnostician: Diagnostician;
}

/** One decision: by the model, by the planner, or by the planner after the model has failed. */
export class Run {
  private readonly hands: Hands;
  private tokens = { input: 0, output: 0 };
  private modelsWords: string | null = null;
  private shown: string;
  /** The latest plan that this run has seen. */
  plan: Plan;
  failure: string | null = null;
  /** The ids of the operators' messages that did not fit the model's context. */
  left_out: number[] = [];

  constructor(
    private readonly id: string,
    private readonly agenda: Agenda,
    private readonly means: Means,
  ) {
    const { situation, plan } = agenda;
    this.hands = new Hands(means.access, id, (offer) => means.proposer.avoid(offer, situation));
    this.plan = plan;
    this.shown = observation(situation, plan);
  }

  async byModel(model: Model, signal: AbortSignal): Promise<void> {
    const { agenda, means, hands } = this;
    const budget = agenda.situation.fleet.settings.context_tokens;
    const tools = toolsFor({ ...means, hands, freshPlan: () => this.freshPlan() });
    const { text, left_out } = briefing(agenda, roomBeside(budget, SYSTEM_PROMPT, tools));
    [this.shown, this.left_out] = [text, left_out];
    hands.unread_instruction = left_out.at(-1);
    const talk = await model.converse({
      ...{ system: SYSTEM_PROMPT, prompt: text, tools },
      ...{ budget, steps: MOST_STEPS, signal },
    });
    hands.calls.push(...talk.calls);
    this.tokens = talk.tokens;
    this.failure = talk.failure;
    if (talk.failure === null) this.modelsWords = talk.text;
  }

  /** `afresh` if the fleet may have changed since the agenda was drawn up. */
  async byPlanner({ afresh }: { afresh: boolean }): Promise<void> {
    const plan = afresh ? await this.freshPlan() : this.plan;
    const observes = this.agenda.situation.fleet.settings.mode === 'observe';
    if (isEmpty(plan) || (observes && !this.agenda.is_plan_new)) return;
    const { fleet } = await this.means.access.observe();
    this.hands.unread_instruction = fleet.instructions.at(-1)?.id;
    const result = await this.hands.apply(plan);
    this.hands.calls.push({ name: 'apply_plan', arguments: { reason: plan.explanation }, result });
  }

  record(fleet: Fleet, endedAt: number): AgentRun {
    const { id, agenda, hands } = this;
    const deeds = { actions: actionsOf(fleet, id), refusals: hands.refusals, asides: hands.asides };
    const told = fleet.actions.filter((one) => one.run_id === id || hands.proposals.has(one.id));
    return {
      id,
      started_at: rfc3339(agenda.situation.now),
      duration_ms: monotonicAt({ fleet, now: endedAt }) - monotonicAt(agenda.situation),
      trigger: agenda.triggers.join(', ') || 'a proposal that is still undone',
      decided_by: this.modelsWords === null ? 'planner' : 'model',
      observation: this.shown,
      tool_calls: hands.calls,
      verdict: verdictOf(deeds),
      summary: `${account({ ...deeds, actions: told }, this.why())}${this.apology()}`,
      failure: this.failure,
      action_ids: deeds.actions.map((action) => action.id),
      tokens: this.tokens,
    };
  }

  private async freshPlan(): Promise<Plan> {
    this.plan = await this.means.proposer.propose(await this.means.access.observe());
    return this.plan;
  }

  private why(): string {
    if (this.modelsWords) return oneLine(this.modelsWords, LONGEST_SUMMARY);
    // The planner's sentence is "What to do: why". What was done is told from the log.
    return this.plan.explanation.replace(/^[^:]*: /, '');
  }

  private apology(): string {
    if (this.agenda.messages.length === 0 || this.modelsWords !== null) return '';
    const cause = this.failure
      ? `The model failed. ${this.failure}`
      : 'No model is configured (DROVER_MODEL).';
    return ` ${cause} Your message is kept, but the planner cannot read it, so its launches wait for approval until you withdraw it.`;
  }
}
