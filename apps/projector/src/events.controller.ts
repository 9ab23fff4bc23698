import type { LogEvent } from '@drover/bus';
import { Controller } from '@nestjs/common';
import { EventPattern } from '@nestjs/microservices';
import { Tables } from './tables';

@Controller()
export class EventsController {
  constructor(private readonly tables: Tables) {}

  @EventPattern('drover.*')
  project(event: LogEvent): void {
    this.tables.add(event);
  }
}
