import { FleetReplica } from '@drover/bus';
import { Runtime, startResponder, type Application, type Service } from '@drover/runtime';
import { Module } from '@nestjs/common';
import { Dispatcher } from './lending/dispatcher';
import { Metrics } from './lending/metrics';
import { QueriesController } from './lending/queries.controller';
import { Reporter } from './lending/reporter';
import { Listeners } from './listeners/listeners';

const replica = {
  provide: FleetReplica,
  inject: [Runtime],
  useFactory: ({ bus }: Runtime) => FleetReplica.open(bus),
};

@Module({ controllers: [QueriesController], providers: [replica, Dispatcher, Reporter, Metrics] })
class DispatcherModule {}

/** Holds Curio's open calls, and lends each to a worker until a proof comes back. */
export const dispatcher: Service<Application, Listeners> = {
  name: 'dispatcher',
  listen: (runtime) => Listeners.open(runtime),
  start: (runtime, listeners) =>
    startResponder(runtime, DispatcherModule, [{ provide: Listeners, useValue: listeners }]),
};
