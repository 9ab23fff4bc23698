import { OPERATOR_ROUTES } from '@drover/api';
import { inPackage } from '@drover/config';
import { Module } from '@nestjs/common';
import { HealthController } from '../http/health.controller';
import type { PortConfig } from '../http/port';
import { AgentController } from './agent.controller';
import { AssistantController } from './assistant.controller';
import { OperatorsGuard } from './auth';
import { Commands } from './commands';
import { serveDashboard } from './dashboard-files';
import { EventFeed, EventsController } from './events/events.controller';
import { CommandsController } from './fleet/commands.controller';
import { FleetController } from './fleet/fleet.controller';
import { JobsController } from './fleet/jobs.controller';
import { LaunchController } from './fleet/launch.controller';
import { RolloutController } from './fleet/rollout.controller';
import { MachinesController } from './machines.controller';
import { MoneyController } from './money/money.controller';
import { FleetMetrics } from './monitoring/metrics';
import { ObjectiveController } from './monitoring/objective.controller';
import { OverviewController } from './monitoring/overview.controller';
import { SystemController } from './monitoring/system.controller';
import { serveRemedies } from './remedies-page';
import { SettingsController } from './settings.controller';
import { Logs } from './sources/logs';
import { Observations } from './sources/observations';
import { Tables } from './sources/tables';
import { ThreadController } from './thread.controller';
import { TokensController } from './tokens.controller';

@Module({
  controllers: [
    FleetController,
    CommandsController,
    LaunchController,
    RolloutController,
    JobsController,
    MachinesController,
    SettingsController,
    ThreadController,
    AgentController,
    AssistantController,
    TokensController,
    MoneyController,
    EventsController,
    ObjectiveController,
    OverviewController,
    SystemController,
    HealthController,
  ],
  providers: [OperatorsGuard, Commands, Tables, Observations, Logs, EventFeed, FleetMetrics],
})
class OperatorsModule {}

export const OPERATORS_PORT: PortConfig = {
  name: 'operators',
  variable: 'DROVER_UI_LISTEN',
  module: OperatorsModule,
  routes: OPERATOR_ROUTES,
  guard: OperatorsGuard,
  extend: (fastify) => {
    serveDashboard(fastify, inPackage('dist/dashboard'));
    serveRemedies(fastify);
  },
};
