import { Bus } from '@drover/bus';
import { required, type Config } from '@drover/config';
import { withLog } from '../local/data-folder';

/** Connects to DROVER_NATS_URL, or else to the data folder of a stopped Drover. */
export const withBus = <T>(given: Config, work: (bus: Bus) => Promise<T>): Promise<T> =>
  withLog(given, async (config) => {
    const bus = await Bus.connect({ url: required(config, 'DROVER_NATS_URL'), name: 'cli' });
    try {
      return await work(bus);
    } finally {
      await bus.close();
    }
  });
