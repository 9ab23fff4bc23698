import { startWorker, type Service } from '@drover/runtime';
import { Module } from '@nestjs/common';
import { CurioFeed, readerFor } from './curio-feed';

@Module({ providers: [CurioFeed] })
class DemandModule {}

/** Publishes the demand feed from Curio's database, and alone holds that connection. */
export const demand: Service = {
  name: 'demand',
  // So that a malformed URL stops a standby too, and not only once it takes over.
  prepare: ({ config }) => void readerFor(config),
  start: (runtime) => startWorker(runtime, DemandModule),
};
