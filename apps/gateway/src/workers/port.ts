import { WORKER_ROUTES } from '@drover/api';
import { isLoopbackUrl, SetupError, type Config } from '@drover/config';
import { Module } from '@nestjs/common';
import { HealthController } from '../http/health.controller';
import type { PortConfig } from '../http/port';
import { WorkersGuard, WorkerTokens } from './auth';
import { JobsController } from './jobs.controller';
import { WorkerReports } from './reports';
import { RegistrationLimit } from './shared-tokens';
import { Storage } from './storage';
import { Throttle } from './throttle';
import { WorkersController } from './workers.controller';

@Module({
  controllers: [WorkersController, JobsController, HealthController],
  providers: [WorkersGuard, WorkerTokens, Throttle, RegistrationLimit, Storage, WorkerReports],
})
class WorkersModule {}

export const WORKERS_PORT: PortConfig = {
  name: 'workers',
  variable: 'DROVER_LISTEN',
  module: WorkersModule,
  routes: WORKER_ROUTES,
  guard: WorkersGuard,
};

/** The same routes at the end of a tunnel, where a worker needs no token to register. */
export const LEGACY_PORT: PortConfig = {
  ...WORKERS_PORT,
  name: 'legacy workers',
  variable: 'DROVER_LEGACY_LISTEN',
};

export function refuseOpenPublicPort(config: Config): void {
  const { DROVER_LEGACY_WORKERS: isOpen, DROVER_PUBLIC_URL: url } = config;
  if (!isOpen || url === undefined || isLoopbackUrl(url)) return;
  throw new SetupError(
    "--legacy-workers (DROVER_LEGACY_WORKERS) would admit anyone, because DROVER_PUBLIC_URL makes the workers' port public. " +
      "Use --legacy-listen HOST:PORT (DROVER_LEGACY_LISTEN) instead, and end the old workers' tunnel there.",
  );
}
