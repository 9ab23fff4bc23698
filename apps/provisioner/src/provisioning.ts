import { OfferCache } from '@drover/marketplace';
import { ChargesTask } from './charges';
import { UrlCheckTask } from './public-url';
import { BidTask } from './bids';
import { CreateTask } from './create';
import { DestroyTask } from './destroy';
import { CreditTask } from './credit';
import { ListingTask } from './listing';
import { MarketQueries, type Queries } from './queries';
import type { Ports } from './ports';
import type { Task } from './task';
import type { WorkerEnv } from './worker-env';

/** All that the provisioner does. The service runs it in real time, the simulation in virtual. */
export interface Provisioning {
  tasks: Task[];
  queries: Queries;
}

/** How launched workers find Drover, or why they could not, in which case nothing is rented. */
export type Workers = { url: string; env: WorkerEnv } | { problem: string };

export function provisioning(ports: Ports, workers: Workers): Provisioning {
  const offers = new OfferCache(ports.marketplace, ports.monotonic);
  const credit = new CreditTask(ports);
  return {
    tasks: [
      new DestroyTask(ports),
      ...('env' in workers
        ? [new CreateTask(ports, workers.env, offers), new UrlCheckTask(ports, workers.url)]
        : []),
      new BidTask(ports),
      credit,
      new ListingTask(ports, credit),
      new ChargesTask(ports),
    ],
    queries: new MarketQueries(ports, offers, 'problem' in workers ? workers.problem : null),
  };
}
