import { ReadModelWriter } from '@drover/read-model';
import { Runtime, startConsumer, type Service } from '@drover/runtime';
import { Module } from '@nestjs/common';
import { EventsController, Projection } from './projection';
import { checkDatabase, openWriter } from './repair';

const writer = { provide: ReadModelWriter, inject: [Runtime], useFactory: openWriter };

@Module({ controllers: [EventsController], providers: [writer, Projection] })
class ProjectorModule {}

/** Folds the log into the read model's tables. */
export const projector: Service = {
  name: 'projector',
  prepare: checkDatabase,
  start: (runtime) => startConsumer(runtime, ProjectorModule, Projection),
};
