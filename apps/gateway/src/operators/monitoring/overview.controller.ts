import type { RequestOf } from '@drover/api';
import { Controller } from '@nestjs/common';
import { Endpoint, OK } from '../../http/endpoint';
import { Overviews } from './overviews';

@Controller()
export class OverviewController {
  constructor(private readonly overviews: Overviews) {}

  @Endpoint('overview')
  overview() {
    return this.overviews.fresh();
  }

  @Endpoint('demand')
  demand() {
    return this.overviews.demand();
  }

  @Endpoint('pushDemand')
  async pushDemand(figures: RequestOf<'pushDemand'>) {
    await this.overviews.pushDemand(figures);
    return OK;
  }
}
