import { Bus } from '@drover/bus';
import type { Config } from '@drover/config';
import { ownServer } from '../local/nats-server';
import { failed, ok, type Verdict } from './verdict';

/** Either way, a release that Drover refuses throws `SetupError`. */
export async function checkNats({ DROVER_NATS_URL: url }: Config): Promise<Verdict> {
  if (url === undefined) {
    return ok(`nats-server ${ownServer().version} is installed, and Drover starts it itself.`);
  }
  const bus = await Bus.connect({ url, name: 'cli' });
  const { version = 'unknown', jetstream = false } = bus.server ?? {};
  await bus.close();
  return jetstream
    ? ok(`nats-server ${version} answers at DROVER_NATS_URL, with JetStream.`)
    : failed(`nats-server ${version} answers, but has no JetStream.`, 'Start it with --jetstream.');
}
