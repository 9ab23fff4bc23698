import type { Offer } from '@drover/fleet';
import type { Expected } from '../grade';
import type { BootWorker, Sandbox } from '../sandbox';

/** What the simulator supplies. It is passed in, because one app does not import another. */
export interface Samples {
  bootWorker: BootWorker;
  /** Best value first: offer 1001 on machine 101, and so on. */
  offers(): Offer[];
  burst(minutes: number): number;
  healthyLog(): [source: string, text: string][];
}

export interface Situation {
  name: string;
  /** Sets the fleet up, and says what should be done to it. Those outcomes are model-labelled. */
  arrange(sandbox: Sandbox, samples: Samples): Expected;
  /** How often the agent looks at the fleet, if once is not enough. */
  looks?: number;
}

export const BEST = { offer_id: 1001, machine_id: 101 };

/** More proofs than the target can clear in time. */
export const BACKLOG = 2000;

/** A backlog, and a fleet that is so many workers short of its target of eight. */
export function shortOf(sandbox: Sandbox, workers: number): void {
  sandbox.running(8 - workers);
  sandbox.demand(BACKLOG);
}
