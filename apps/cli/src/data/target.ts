import { Bus } from '@drover/bus';
import { required, type Config } from '@drover/config';
import { withLog } from '../local/data-folder';

/** Connects to DROVER_NATS_URL, or else to the data folder's own server. */
export function withBus<T>(
  given: Config,
  work: (bus: Bus) => Promise<T>,
  options?: { needsDroverStopped: boolean },
): Promise<T> {
  async function connected(config: Config) {
    const bus = await Bus.connect({ url: required(config, 'DROVER_NATS_URL'), name: 'cli' });
    try {
      return await work(bus);
    } finally {
      await bus.close();
    }
  }
  return withLog(given, connected, options);
}
