import { OfferCache } from '@drover/marketplace';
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

/** With no `workerEnv`, because workers would not know where Drover is, it rents nothing. */
export function provisioning(ports: Ports, workerEnv: WorkerEnv | null): Provisioning {
  const offers = new OfferCache(ports.marketplace, { now: ports.now });
  return {
    concerns: [
      new Destroying(ports),
      ...(workerEnv ? [new Creating(ports, workerEnv, offers)] : []),
      new ReadingCredit(ports),
      new Surveying(ports),
    ],
    enquiries: new MarketEnquiries(ports, offers, workerEnv !== null),
  };
}

export const provisioningWithNoKey = (
  ports: Omit<Ports, 'marketplace'>,
  hasPublicUrl: boolean,
): Provisioning => ({
  concerns: [new LackingKey(ports)],
  enquiries: enquiriesWithNoKey(hasPublicUrl),
});
