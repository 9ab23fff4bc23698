import { report, type Ports } from './ports';
import type { Provisioning } from './provisioning';
import { monitorInterval, Repeater } from './task';

export const NO_KEY = 'VAST_API_KEY is not set.';

/** Says so in place of each listing, because a controller that restarts has forgotten it. */
export function provisioningWithNoKey(
  ports: Omit<Ports, 'marketplace'>,
  public_url: boolean,
): Provisioning {
  const repeater = new Repeater('Reporting to the controller', ports, () => monitorInterval(ports));
  const trouble = { status: 'unconfigured', problem: NO_KEY } as const;
  return {
    tasks: [{ runDue: () => repeater.ifDue(() => report(ports, 'market.trouble', trouble)) }],
    queries: {
      setup: () => ({ api_key: false, public_url }),
      quote: () => Promise.resolve({ status: 'unconfigured', code: 'no_api_key', reason: NO_KEY }),
      offers: () => Promise.resolve({ status: 'unconfigured', reason: NO_KEY }),
      containerLog: () => Promise.resolve({ text: null }),
    },
  };
}
