import type { LogEvent } from '@drover/bus';
import { Controller } from '@nestjs/common';
import { EventPattern } from '@nestjs/microservices';
import { Scribe } from './scribe';

@Controller()
export class EventsController {
  constructor(private readonly scribe: Scribe) {}

  @EventPattern('drover.*')
  tell(event: LogEvent): Promise<void> {
    return this.scribe.tell(event);
  }
}
