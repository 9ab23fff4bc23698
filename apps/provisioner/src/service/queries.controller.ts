import { querySubject, type Answer, type Question } from '@drover/bus';
import { Controller } from '@nestjs/common';
import { MessagePattern, Payload } from '@nestjs/microservices';
import type { Enquiries } from '../enquiries';
import { Waker } from './waker';

@Controller()
export class QueriesController {
  private readonly enquiries: Enquiries;

  constructor(waker: Waker) {
    this.enquiries = waker.provisioning.enquiries;
  }

  @MessagePattern(querySubject('provisioner.setup'))
  setup(): Answer<'provisioner.setup'> {
    return this.enquiries.setup();
  }

  @MessagePattern(querySubject('provisioner.quote'))
  quote(@Payload() question: Question<'provisioner.quote'>): Promise<Answer<'provisioner.quote'>> {
    return this.enquiries.quote(question);
  }

  @MessagePattern(querySubject('provisioner.offers'))
  offers(
    @Payload() question: Question<'provisioner.offers'>,
  ): Promise<Answer<'provisioner.offers'>> {
    return this.enquiries.offers(question);
  }

  @MessagePattern(querySubject('provisioner.container_log'))
  containerLog(
    @Payload() { vast_id }: Question<'provisioner.container_log'>,
  ): Promise<Answer<'provisioner.container_log'>> {
    return this.enquiries.containerLog(vast_id);
  }
}
