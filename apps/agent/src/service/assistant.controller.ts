import { Bus, FleetReplica, querySubject, type Answer, type Question } from '@drover/bus';
import { checkInput, oneLine, SECOND, type Refusal } from '@drover/fleet';
import type { Situation } from '@drover/planner';
import { Controller } from '@nestjs/common';
import { MessagePattern, Payload } from '@nestjs/microservices';
import { Agent } from '../loop/agent';
import { RunCommands } from '../loop/commands';
import { Proposer } from '../loop/proposer';
import { READING_TOOLS, toolsFor } from '../loop/tools';
import { specOf } from '../model/tool';
import type { FleetAccess } from '../ports';
import { planView } from '../prompt/views';
import { BusAccess, BusStore } from './bus-ports';

/** For a diagnosis by the model, after which the signatures decide. */
const TIMEOUT = 25 * SECOND;

const refusal = (code: Refusal['code'], message: string) => ({ refusal: { code, message } });

/** Lends the agent's planner and tools to operators. Nothing here changes what the agent remembers. */
@Controller()
export class AssistantController {
  constructor(
    private readonly agent: Agent,
    private readonly bus: Bus,
    private readonly replica: FleetReplica,
  ) {}

  @MessagePattern(querySubject('agent.plan'))
  async plan(@Payload() { settings }: Question<'agent.plan'>): Promise<Answer<'agent.plan'>> {
    const access = new BusAccess(this.bus, this.replica);
    const present = await access.observe();
    const fleet = { ...present.fleet, settings: { ...present.fleet.settings, ...settings } };
    const situation = { ...present, fleet };
    const plan = await (await this.proposerFor(access, situation)).propose(situation);
    return {
      explanation: plan.explanation,
      steps: planView(plan)
        .slice(1)
        .map((line) => line.slice(2)),
    };
  }

  @MessagePattern(querySubject('agent.tools'))
  async tools(): Promise<Answer<'agent.tools'>> {
    const { tools } = await this.toolsBy(undefined);
    return {
      tools: tools.map((tool) => {
        const { name, description, parameters } = specOf(tool).function;
        return { name, description, input_schema: parameters, acts: !READING_TOOLS.includes(name) };
      }),
    };
  }

  @MessagePattern(querySubject('agent.call_tool'))
  async call(@Payload() call: Question<'agent.call_tool'>): Promise<Answer<'agent.call_tool'>> {
    const { tools, commands } = await this.toolsBy(call.by);
    const tool = tools.find(({ name }) => name === call.name);
    if (!tool) return refusal('not_found', `There is no tool ${call.name}.`);
    if (!call.may_act && !READING_TOOLS.includes(tool.name)) {
      return refusal(
        'forbidden',
        `${tool.name} takes an operator's token, and this one can only read.`,
      );
    }
    const parsed = checkInput(tool.schema, call.arguments);
    if (parsed.problem !== null) return refusal('invalid', oneLine(parsed.problem, 400));
    const text = await tool.run(parsed.data, AbortSignal.timeout(TIMEOUT));
    return { text, refused: commands.refusals.length > 0 };
  }

  private async toolsBy(by: string | undefined) {
    const access = new BusAccess(this.bus, this.replica, by);
    const situation = await access.observe();
    const proposer = await this.proposerFor(access, situation);
    const commands = new RunCommands(access, null, () => undefined);
    const deps = { access, proposer, commands, diagnoser: this.agent.diagnoser.through(access) };
    const takePlan = () => proposer.propose(situation);
    return { commands, tools: toolsFor({ ...deps, takePlan }, situation.fleet.settings) };
  }

  private async proposerFor(access: FleetAccess, situation: Situation): Promise<Proposer> {
    const saved = await new BusStore(this.bus).progress();
    return Proposer.resume(access, situation, saved?.memory ?? null);
  }
}
