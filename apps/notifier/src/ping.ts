import { MINUTE } from '@drover/fleet';
import { repeat, type Loop, type Runtime } from '@drover/runtime';
import { call } from './http';
import type { Installation } from './installation';

interface Ping {
  address: string;
  installation: Installation;
  isWebhookFailing: () => boolean;
  /** After a ping that was missed, so that a short fault does not cost a whole minute. */
  retryMs: number;
}

/** A dead Drover raises no alert, so an outside service is left to notice when these pings stop. */
export function pingEveryMinute({ bus, log }: Runtime, ping: Ping): Loop {
  let pauseMs = MINUTE;
  return repeat(
    { what: 'Pinging DROVER_PING_URL', log, everyMs: () => pauseMs },
    async (signal) => {
      pauseMs = ping.retryMs;
      await bus.probeController();
      if ((await ping.installation.refresh()).frozen !== null)
        throw new Error('the fleet is frozen');
      if (ping.isWebhookFailing()) throw new Error('alerts do not reach the webhook');
      const failure = await call(ping.address, { signal });
      if (failure) throw new Error(failure.problem);
      pauseMs = MINUTE;
    },
  );
}
