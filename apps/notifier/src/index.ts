import { MINUTE, SECOND } from '@drover/fleet';
import {
  inBackground,
  repeat,
  startConsumer,
  type Application,
  type Listening,
  type Runtime,
  type Service,
} from '@drover/runtime';
import { Module } from '@nestjs/common';
import { Installation } from './installation';
import { OutageWatch } from './outage';
import { pingEveryMinute } from './ping';
import { EventsController, ThreadWriter } from './thread/writer';
import { WebhookSender } from './webhook/sender';
import { Webhook } from './webhook/webhook';

export { threadTextOf } from './thread/entries';

@Module({ controllers: [EventsController], providers: [ThreadWriter] })
class NotifierModule {}

/** A restart or a failover is over long before `pageAfterMs`. */
const TIMING = { probeEveryMs: 10 * SECOND, pageAfterMs: MINUTE };
type Timing = typeof TIMING;

/** What every replica has, with or without the lease. */
interface Shared extends Listening {
  installation: Installation;
  webhook: Webhook | null;
}

function watchForOutages(runtime: Runtime, { probeEveryMs, pageAfterMs }: Timing): Shared {
  const { config, log } = runtime;
  const installation = new Installation(runtime);
  const address = config.DROVER_WEBHOOK_URL;
  const webhook = address ? new Webhook(address, installation, runtime) : null;
  const watch = webhook && new OutageWatch(runtime, installation, webhook, pageAfterMs);
  const watching =
    watch &&
    repeat({ what: 'Watching for outages', log, everyMs: () => probeEveryMs }, () => watch.turn());
  return {
    installation,
    webhook,
    async close() {
      await watching?.stop();
      await installation.close();
    },
  };
}

async function start(runtime: Runtime, { installation, webhook }: Shared, timing: Timing) {
  const consumer = await startConsumer(runtime, NotifierModule, ThreadWriter);
  const sender = webhook && new WebhookSender(runtime, installation, webhook);
  const delivering = sender && inBackground((signal) => sender.run(signal));
  const address = runtime.config.DROVER_PING_URL;
  const isWebhookFailing = () => sender?.isFailing ?? false;
  const pinging = address
    ? pingEveryMinute(runtime, {
        address,
        installation,
        isWebhookFailing,
        retryMs: timing.probeEveryMs,
      })
    : null;
  return {
    async close() {
      await Promise.all([delivering?.stop(), pinging?.stop(), consumer.close()]);
    },
  };
}

export const notifierWith = (timing: Timing): Service<Application, Shared> => ({
  name: 'notifier',
  listen: (runtime) => Promise.resolve(watchForOutages(runtime, timing)),
  start: (runtime, shared) => start(runtime, shared, timing),
});

/** Tells the agent's thread of what happens, and people of what needs them. */
export const notifier: Service = notifierWith(TIMING);
