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
import { EventsController } from './thread/events.controller';
import { Scribe } from './thread/scribe';
import { Courier } from './webhook/courier';
import { Webhook } from './webhook/webhook';

export { sentenceOf, type Sentence } from './thread/sentence';

@Module({ controllers: [EventsController], providers: [Scribe] })
class NotifierModule {}

/** A restart or a failover is over long before `pageAfterMs`. */
const TIMING = { probeEveryMs: 10 * SECOND, pageAfterMs: MINUTE };
type Timing = typeof TIMING;

/** What every replica has, with or without the lease. */
interface Outside extends Listening {
  installation: Installation;
  webhook: Webhook | null;
}

function watchForOutages(runtime: Runtime, { probeEveryMs, pageAfterMs }: Timing): Outside {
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

async function start(runtime: Runtime, { installation, webhook }: Outside, timing: Timing) {
  const consumer = await startConsumer(runtime, NotifierModule, Scribe);
  const courier = webhook && new Courier(runtime, installation, webhook);
  const delivering = courier && inBackground((signal) => courier.run(signal));
  const address = runtime.config.DROVER_PING_URL;
  const isWebhookFailing = () => courier?.isFailing ?? false;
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

export const notifierWith = (timing: Timing): Service<Application, Outside> => ({
  name: 'notifier',
  listen: (runtime) => Promise.resolve(watchForOutages(runtime, timing)),
  start: (runtime, outside) => start(runtime, outside, timing),
});

/** Tells the agent's thread of what happens, and people of what needs them. */
export const notifier: Service = notifierWith(TIMING);
