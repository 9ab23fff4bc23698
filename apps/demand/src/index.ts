import { startResponder, type Service } from '@drover/runtime';
import { Module } from '@nestjs/common';
import { Feed, readerFor } from './feed';

export { readArrivalHistory } from './curio/arrival-history';
export { checkCurio, CurioReader } from './curio/reader';

@Module({ controllers: [Feed] })
class DemandModule {}

/** Publishes the demand feed from Curio's calls and its database, whose connection it alone holds. */
export const demand: Service = {
  name: 'demand',
  // So that a malformed URL stops a standby too, and not only once it takes over.
  prepare: ({ config }) => void readerFor(config),
  start: (runtime) => startResponder(runtime, DemandModule),
};
