import { messageOf, Unavailable } from '@drover/bus';
import { databaseUrl } from '@drover/config';
import { ReadModelWriter } from '@drover/read-model';
import { Runtime, startConsumer, type Service } from '@drover/runtime';
import { Module } from '@nestjs/common';
import { EventsController } from './events.controller';
import { Tables } from './tables';

const openWriter = ({ config }: Runtime) => ReadModelWriter.open(databaseUrl(config));

const writer = {
  provide: ReadModelWriter,
  inject: [Runtime],
  // The database was there at start-up, so a standby that takes over during an outage waits.
  useFactory: (runtime: Runtime) =>
    openWriter(runtime).catch((error: unknown) =>
      Promise.reject(new Unavailable(messageOf(error))),
    ),
};

@Module({ controllers: [EventsController], providers: [writer, Tables] })
class ProjectorModule {}

/** Folds the log into the read model's tables. */
export const projector: Service = {
  name: 'projector',
  prepare: async (runtime) => (await openWriter(runtime)).close(),
  start: (runtime) => startConsumer(runtime, ProjectorModule, Tables),
};
