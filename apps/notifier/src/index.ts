import { startConsumer, type Service } from '@drover/runtime';
import { Module } from '@nestjs/common';
import { Outside } from './outside';
import { EventsController } from './thread/events.controller';
import { Scribe } from './thread/scribe';

export { sentenceOf, type Sentence } from './thread/sentence';

@Module({ controllers: [EventsController], providers: [Scribe, Outside] })
class NotifierModule {}

/** Tells the agent's thread of what happens, and people of what needs them. */
export const notifier: Service = {
  name: 'notifier',
  start: (runtime) => startConsumer(runtime, NotifierModule, Scribe),
};
