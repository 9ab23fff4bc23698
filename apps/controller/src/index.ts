import { startResponder, type Service } from '@drover/runtime';
import { Module } from '@nestjs/common';
import { Decider } from './decider';
import { LogWriter } from './log-writer';
import { Metrics } from './metrics';
import { RequestsController } from './requests.controller';
import { keepStreams } from './streams';
import { Scheduler } from './scheduler';

@Module({ controllers: [RequestsController], providers: [Metrics, LogWriter, Decider, Scheduler] })
class ControllerModule {}

/** Decides each command, enforces the money rules, watches deadlines, and alone writes the log. */
export const controller: Service = {
  name: 'controller',
  async prepare({ bus, config }) {
    await bus.createStreams(config.DROVER_NATS_REPLICAS);
  },
  background: keepStreams,
  start: (runtime) => startResponder(runtime, ControllerModule),
};
