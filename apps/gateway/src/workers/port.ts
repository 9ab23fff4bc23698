import { WORKER_ROUTES } from '@drover/api';
import { Module } from '@nestjs/common';
import { HealthController } from '../http/health.controller';
import type { PortPlan } from '../http/port';
import { WorkersDoorman } from './doorman';
import { Intake } from './intake';
import { JobsController } from './jobs.controller';
import { Throttle } from './throttle';
import { WorkerTokens } from './tokens';
import { WorkersController } from './workers.controller';

@Module({
  controllers: [WorkersController, JobsController, HealthController],
  providers: [WorkersDoorman, WorkerTokens, Throttle, Intake],
})
class WorkersModule {}

export const WORKERS_PORT: PortPlan = {
  name: 'workers',
  variable: 'DROVER_LISTEN',
  module: WorkersModule,
  routes: WORKER_ROUTES,
  doorman: WorkersDoorman,
};
