import { FleetReplica } from '@drover/bus';
import { Runtime, startResponder, type Service } from '@drover/runtime';
import { Module } from '@nestjs/common';
import { QueriesController } from './queries.controller';
import { Scheduler } from './scheduler';
import { workerEnvOf } from './worker-env';

export type { Ports } from './ports';
export { provisioning, type Provisioning } from './provisioning';
export { FOR_WORKER_SH, workerEnvOf } from './worker-env';

const scheduler = {
  provide: Scheduler,
  inject: [Runtime],
  useFactory: async (runtime: Runtime) =>
    new Scheduler(runtime, await FleetReplica.open(runtime.bus)),
};

@Module({ controllers: [QueriesController], providers: [scheduler] })
class ProvisionerModule {}

/** Makes vast.ai match the log, and reports what vast.ai shows. The controller does the judging. */
export const provisioner: Service = {
  name: 'provisioner',
  prepare: ({ config }) => void workerEnvOf(config),
  start: (runtime) => startResponder(runtime, ProvisionerModule),
};
