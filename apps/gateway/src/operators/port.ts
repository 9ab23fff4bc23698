import { OPERATOR_ROUTES } from '@drover/api';
import { inPackage } from '@drover/config';
import { Module } from '@nestjs/common';
import { HealthController } from '../http/health.controller';
import type { PortPlan } from '../http/port';
import { AgentViews } from './agent/agent-views';
import { AgentController } from './agent/agent.controller';
import { SettingsController } from './agent/settings.controller';
import { ThreadController } from './agent/thread.controller';
import { serveDashboard } from './dashboard-files';
import { OperatorsDoorman } from './doorman';
import { EventFeed } from './events/event-feed';
import { EventsController } from './events/events.controller';
import { FleetViews } from './fleet/fleet-views';
import { FleetController } from './fleet/fleet.controller';
import { JobsController } from './fleet/jobs.controller';
import { Launcher } from './fleet/launcher';
import { OrdersController } from './fleet/orders.controller';
import { MachineViews } from './machines/machine-views';
import { MachinesController } from './machines/machines.controller';
import { NotesController } from './machines/notes.controller';
import { History } from './money/history';
import { MoneyController } from './money/money.controller';
import { FleetMetrics } from './monitoring/fleet-metrics';
import { OverviewController } from './monitoring/overview.controller';
import { Overviews } from './monitoring/overviews';
import { SystemController } from './monitoring/system.controller';
import { Orders } from './orders';
import { serveRemedies } from './remedies-page';
import { Logs } from './sources/logs';
import { Observations } from './sources/observations';
import { Tables } from './sources/tables';
import { Thread } from './sources/thread';

@Module({
  controllers: [
    FleetController,
    OrdersController,
    JobsController,
    MachinesController,
    NotesController,
    SettingsController,
    ThreadController,
    AgentController,
    MoneyController,
    EventsController,
    OverviewController,
    SystemController,
    HealthController,
  ],
  providers: [
    OperatorsDoorman,
    Orders,
    Tables,
    Observations,
    Logs,
    Thread,
    FleetViews,
    Launcher,
    MachineViews,
    AgentViews,
    History,
    EventFeed,
    Overviews,
    FleetMetrics,
  ],
})
class OperatorsModule {}

export const OPERATORS_PORT: PortPlan = {
  name: 'operators',
  variable: 'DROVER_UI_LISTEN',
  module: OperatorsModule,
  routes: OPERATOR_ROUTES,
  doorman: OperatorsDoorman,
  extend: (fastify) => {
    serveDashboard(fastify, inPackage('dist/dashboard'));
    serveRemedies(fastify);
  },
};
