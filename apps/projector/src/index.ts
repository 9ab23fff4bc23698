import { ReadModelWriter } from '@drover/read-model';
import { Runtime, startConsumer, type Service } from '@drover/runtime';
import { Module } from '@nestjs/common';
import { EventsController } from './events.controller';
import { checkDatabase, openWriter } from './repair';
import { Tables } from './tables';

const writer = { provide: ReadModelWriter, inject: [Runtime], useFactory: openWriter };

@Module({ controllers: [EventsController], providers: [writer, Tables] })
class ProjectorModule {}

/** Folds the log into the read model's tables. */
export const projector: Service = {
  name: 'projector',
  prepare: checkDatabase,
  start: (runtime) => startConsumer(runtime, ProjectorModule, Tables),
};
