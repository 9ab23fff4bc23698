import type { Contract } from '../market/contract';
import { ProofQueue } from '../queue/proof-queue';
import { SimulatedTime } from '../simulated-time';
import type { ServedMarket } from '../vast/serve-market';
import { Worker } from './worker';

export interface Workers {
  /** What they prove. It stays empty until something is posted. */
  queue: ProofQueue;
  /** The time by which they and the queue go. */
  time: SimulatedTime;
  stop: () => Promise<void>;
}

const WATCH_GAP = 50;

/** Runs a worker in each rental that has a DROVER_WORKER_URL, for as long as its container runs. */
export function startWorkers({ model, url }: ServedMarket): Workers {
  const world = { marketUrl: url, queue: new ProofQueue(), time: new SimulatedTime(model.speedup) };
  const containers = new Map<Contract, { power: AbortController; ended: Promise<void> }>();

  const timer = setInterval(() => {
    const now = Date.now();
    for (const [contract, { power }] of containers) {
      if (contract.isRunningAt(now)) continue;
      power.abort();
      containers.delete(contract);
    }
    for (const contract of model.live(now)) {
      const wanted = contract.isRunningAt(now) && contract.order.env.DROVER_WORKER_URL;
      if (!wanted || containers.has(contract)) continue;
      const power = new AbortController();
      containers.set(contract, { power, ended: new Worker(contract, world, power.signal).run() });
    }
  }, WATCH_GAP);

  async function stop(): Promise<void> {
    clearInterval(timer);
    for (const { power } of containers.values()) power.abort();
    await Promise.all([...containers.values()].map(({ ended }) => ended));
  }
  return { queue: world.queue, time: world.time, stop };
}
