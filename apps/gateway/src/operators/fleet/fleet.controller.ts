import type { RequestOf } from '@drover/api';
import { FleetReplica } from '@drover/bus';
import { Controller } from '@nestjs/common';
import { Endpoint } from '../../http/endpoint';
import { Logs } from '../sources/logs';
import { FleetViews } from './fleet-views';
import { rosterOf } from './roster';

@Controller()
export class FleetController {
  constructor(
    private readonly views: FleetViews,
    private readonly logs: Logs,
    private readonly replica: FleetReplica,
  ) {}

  @Endpoint('fleet')
  fleet({ at }: RequestOf<'fleet'>) {
    return this.views.fleet(at);
  }

  @Endpoint('roster')
  async roster({ prefix }: RequestOf<'roster'>) {
    return rosterOf(await this.replica.reach(), prefix);
  }

  @Endpoint('instance')
  instance({ uuid }: RequestOf<'instance'>) {
    return this.views.instance(uuid);
  }

  @Endpoint('status')
  status() {
    return this.views.status();
  }

  @Endpoint('dashboard')
  dashboard() {
    return this.views.dashboard();
  }

  @Endpoint('instanceLogs')
  instanceLogs({ uuid, tail, source }: RequestOf<'instanceLogs'>) {
    return this.logs.ofInstance(uuid, tail, source);
  }

  @Endpoint('cuzkStatus')
  cuzkStatus({ uuid }: RequestOf<'cuzkStatus'>) {
    return this.views.cuzkStatus(uuid);
  }
}
