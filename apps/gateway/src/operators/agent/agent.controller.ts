import type { RequestOf } from '@drover/api';
import { remedyFor } from '@drover/fleet';
import { Controller } from '@nestjs/common';
import { Endpoint } from '../../http/endpoint';
import { Launcher } from '../fleet/launcher';
import { Orders } from '../orders';
import { AgentViews } from './agent-views';

@Controller()
export class AgentController {
  constructor(
    private readonly views: AgentViews,
    private readonly orders: Orders,
    private readonly launcher: Launcher,
  ) {}

  @Endpoint('actions')
  async actions(filter: RequestOf<'actions'>) {
    return { actions: await this.views.actions(filter) };
  }

  @Endpoint('approve')
  approve(action: RequestOf<'approve'>) {
    return this.launcher.approve(action);
  }

  @Endpoint('reject')
  reject(action: RequestOf<'reject'>) {
    return this.orders.give('operator.reject', action);
  }

  @Endpoint('alerts')
  async alerts(filter: RequestOf<'alerts'>) {
    const alerts = await this.views.alerts(filter);
    return { alerts: alerts.map((alert) => ({ ...alert, remedy: remedyFor(alert.key) })) };
  }

  @Endpoint('ackAlert')
  ackAlert(alert: RequestOf<'ackAlert'>) {
    return this.orders.give('operator.ack_alert', alert);
  }

  @Endpoint('runs')
  async runs({ limit }: RequestOf<'runs'>) {
    return { runs: await this.views.runs(limit) };
  }

  @Endpoint('run')
  run({ id }: RequestOf<'run'>) {
    return this.views.run(id);
  }

  @Endpoint('perf')
  perf() {
    return this.views.performance();
  }

  @Endpoint('diagnose')
  async diagnose({ uuid }: RequestOf<'diagnose'>) {
    return { finding: await this.views.diagnose(uuid) };
  }
}
