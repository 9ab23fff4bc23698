import type { RequestOf } from '@drover/api';
import { FleetReplica } from '@drover/bus';
import { Controller } from '@nestjs/common';
import { Endpoint } from '../../http/endpoint';
import { Logs } from '../sources/logs';
import { Tables } from '../sources/tables';
import { FleetViews } from './fleet-views';
import { endedByName, rosterOf } from './roster';

@Controller()
export class FleetController {
  constructor(
    private readonly views: FleetViews,
    private readonly logs: Logs,
    private readonly replica: FleetReplica,
    private readonly tables: Tables,
  ) {}

  @Endpoint('fleet')
  fleet({ at }: RequestOf<'fleet'>) {
    return this.views.fleet(at);
  }

  @Endpoint('roster')
  async roster({ prefix }: RequestOf<'roster'>) {
    const roster = rosterOf(await this.replica.waitFor(), prefix);
    if (!prefix || roster.instances.length + roster.ended.length > 0) return roster;
    // Orders go on without the read model.
    const ended = await this.tables.read((model) => endedByName(model, prefix)).catch(() => []);
    return { instances: [], ended };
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
