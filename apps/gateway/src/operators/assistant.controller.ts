import type { RequestOf } from '@drover/api';
import { Bus } from '@drover/bus';
import { hasRole, MINUTE } from '@drover/fleet';
import { Controller } from '@nestjs/common';
import { Endpoint } from '../http/endpoint';
import { refused } from '../http/errors';
import { Who, type Identity } from './auth';

/** A plan's launches each wait for their price. */
const TO_ACT = { timeoutMs: 2.5 * MINUTE };

/** The agent's planner and tools, for a person or for their own assistant. */
@Controller()
export class AssistantController {
  constructor(private readonly bus: Bus) {}

  @Endpoint('plan')
  plan(settings: RequestOf<'plan'>) {
    return this.bus.queries.ask('agent.plan', { settings });
  }

  @Endpoint('tools')
  async tools(_: RequestOf<'tools'>, @Who() { role }: Identity) {
    const { tools } = await this.bus.queries.ask('agent.tools', {});
    return { tools: tools.filter(({ acts }) => !acts || hasRole(role, 'operator')) };
  }

  @Endpoint('callTool')
  async call(call: RequestOf<'callTool'>, @Who() { name, role }: Identity) {
    const question = { ...call, by: name, may_act: hasRole(role, 'operator') };
    const answer = await this.bus.queries.ask('agent.call_tool', question, TO_ACT);
    if ('refusal' in answer) throw refused(answer.refusal);
    return answer;
  }
}
