import { FleetReplica, querySubject, type Answer, type Question } from '@drover/bus';
import { isKnown, SECOND } from '@drover/fleet';
import { Controller } from '@nestjs/common';
import { MessagePattern, Payload } from '@nestjs/microservices';
import { Agent } from '../loop/agent';

/** A person is waiting, and their query gives up after thirty seconds. */
const TIMEOUT = 25 * SECOND;

@Controller()
export class DiagnosisController {
  constructor(
    private readonly agent: Agent,
    private readonly replica: FleetReplica,
  ) {}

  @MessagePattern(querySubject('agent.diagnose'))
  async diagnose(
    @Payload() { uuid }: Question<'agent.diagnose'>,
  ): Promise<Answer<'agent.diagnose'>> {
    if (!isKnown(await this.replica.waitFor(), uuid)) return { finding: null };
    return {
      finding: await this.agent.diagnoser.diagnose(uuid, AbortSignal.timeout(TIMEOUT)),
    };
  }
}
