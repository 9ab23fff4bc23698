import type { LogEvent } from '@drover/bus';
import { serviceAlertKey } from '@drover/fleet';
import { UNREADABLE_ALERT } from '@drover/read-model';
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

  @EventPattern('drover.alert.raised')
  heed({ data }: Partial<LogEvent<'drover.alert.raised'>>): void {
    if (data?.key === serviceAlertKey(UNREADABLE_ALERT)) this.tables.suspect();
  }
}
