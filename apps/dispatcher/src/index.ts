import { FleetReplica } from '@drover/bus';
import { Runtime, startResponder, type Application, type Service } from '@drover/runtime';
import { Module } from '@nestjs/common';
import { Dispatcher } from './active/dispatcher';
import { Metrics } from './active/metrics';
import { QueriesController } from './active/queries.controller';
import { Reporter } from './active/reporter';
import { Ports } from './ports/ports';

const replica = {
  provide: FleetReplica,
  inject: [Runtime],
  useFactory: ({ bus }: Runtime) => FleetReplica.open(bus),
};

@Module({ controllers: [QueriesController], providers: [replica, Dispatcher, Reporter, Metrics] })
class DispatcherModule {}

/** Holds Curio's open calls, and lends each to a worker until a proof comes back. */
export const dispatcher: Service<Application, Ports> = {
  name: 'dispatcher',
  listen: (runtime) => Ports.open(runtime),
  start: (runtime, ports) =>
    startResponder(runtime, DispatcherModule, [{ provide: Ports, useValue: ports }]),
};
