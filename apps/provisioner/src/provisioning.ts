import { OfferCache } from '@drover/marketplace';
import { CheckingUrl } from './concerns/checking-url';
import { Creating } from './concerns/creating';
import { Destroying } from './concerns/destroying';
import { LackingKey } from './concerns/lacking-key';
import { ReadingCredit } from './concerns/reading-credit';
import { Surveying } from './concerns/surveying';
import { enquiriesWithNoKey, MarketEnquiries, type Enquiries } from './enquiries';
import type { Concern, Ports } from './ports';
import type { WorkerEnv } from './worker-env';

/** All that the provisioner does. The service runs it in real time, the simulation in virtual. */
export interface Provisioning {
  concerns: Concern[];
  enquiries: Enquiries;
}

/** How launched workers find Drover, or why they could not, in which case nothing is rented. */
export type Workers = { url: string; env: WorkerEnv } | { problem: string };

export function provisioning(ports: Ports, workers: Workers): Provisioning {
  const offers = new OfferCache(ports.marketplace, { now: ports.monotonic });
  const credit = new ReadingCredit(ports);
  return {
    concerns: [
      new Destroying(ports),
      ...('env' in workers
        ? [new Creating(ports, workers.env, offers), new CheckingUrl(ports, workers.url)]
        : []),
      credit,
      new Surveying(ports, credit),
    ],
    enquiries: new MarketEnquiries(ports, offers, 'problem' in workers ? workers.problem : null),
  };
}

export const provisioningWithNoKey = (
  ports: Omit<Ports, 'marketplace'>,
  hasPublicUrl: boolean,
): Provisioning => ({
  concerns: [new LackingKey(ports)],
  enquiries: enquiriesWithNoKey(hasPublicUrl),
});
