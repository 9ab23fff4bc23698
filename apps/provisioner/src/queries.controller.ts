import { querySubject, type Answer, type Question } from '@drover/bus';
import { Controller } from '@nestjs/common';
import { MessagePattern, Payload } from '@nestjs/microservices';
import type { Queries } from './queries';
import { Scheduler } from './scheduler';

@Controller()
export class QueriesController {
  private readonly queries: Queries;

  constructor(scheduler: Scheduler) {
    this.queries = scheduler.provisioning.queries;
  }

  @MessagePattern(querySubject('provisioner.setup'))
  setup(): Answer<'provisioner.setup'> {
    return this.queries.setup();
  }

  @MessagePattern(querySubject('provisioner.quote'))
  quote(@Payload() question: Question<'provisioner.quote'>): Promise<Answer<'provisioner.quote'>> {
    return this.queries.quote(question);
  }

  @MessagePattern(querySubject('provisioner.offers'))
  offers(
    @Payload() question: Question<'provisioner.offers'>,
  ): Promise<Answer<'provisioner.offers'>> {
    return this.queries.offers(question);
  }

  @MessagePattern(querySubject('provisioner.container_log'))
  containerLog(
    @Payload() { vast_id }: Question<'provisioner.container_log'>,
  ): Promise<Answer<'provisioner.container_log'>> {
    return this.queries.containerLog(vast_id);
  }
}
