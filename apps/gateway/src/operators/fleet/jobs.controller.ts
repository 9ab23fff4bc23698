import { DispatcherView, type RequestOf } from '@drover/api';
import { Bus } from '@drover/bus';
import { Controller } from '@nestjs/common';
import { json } from 'node:stream/consumers';
import { askDispatcher } from '../../http/dispatcher';
import { Endpoint } from '../../http/endpoint';

@Controller()
export class JobsController {
  constructor(private readonly bus: Bus) {}

  @Endpoint('jobs')
  jobs(wanted: RequestOf<'jobs'>) {
    return this.bus.queries.ask('dispatcher.jobs', wanted, { timeoutMs: 4000 });
  }

  @Endpoint('dispatcher')
  async dispatcher() {
    return DispatcherView.parse(await json(await askDispatcher(this.bus, '/status')));
  }
}
