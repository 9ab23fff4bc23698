import { MINUTE } from '@drover/fleet';
import { call } from '../http';
import { burstyArrivals } from '../queue/bursts';
import { Random } from '../random';
import type { ServedMarket } from '../vast/serve-market';
import { startWorkers } from '../workers/start-workers';
import { turnOver, TURNOVER_GAP } from './turnover';

export interface SimulationOptions {
  market: ServedMarket;
  operatorsUrl: string;
  adminToken: string;
  seed?: number;
  /** Told when Drover turns the queue's figures down. An outage is only waited out. */
  onProblem?: (message: string) => void;
}

export interface Simulation {
  /** Ends the workers and the queue. The market stays open. */
  stop: () => Promise<void>;
}

const OPENING_BACKLOG = 150;
const PUSH_GAP = 2 * MINUTE;

/** Starts the workers, and a bursty queue that they drain and whose figures go to Drover. */
export function startSimulation(options: SimulationOptions): Simulation {
  const { market, adminToken: token, seed = 1, onProblem } = options;
  const url = new URL('/api/demand', options.operatorsUrl).href;
  const { queue, time, stop: stopWorkers } = startWorkers(market);
  const arrivals = burstyArrivals(new Random(seed), time.now());
  const running = new AbortController();

  async function feed(): Promise<void> {
    queue.post(time.now(), OPENING_BACKLOG);
    let next = arrivals.next().value;
    let lastStatus = 0;
    while (!running.signal.aborted) {
      for (; next <= time.now(); next = arrivals.next().value) queue.post(next);
      const reply = await call(url, { token, body: queue.figures(time.now()) }, running.signal);
      if (reply && reply.status !== lastStatus && reply.status >= 400 && reply.status < 500) {
        onProblem?.(`POST /api/demand answered ${reply.status}: ${reply.text}`);
      }
      lastStatus = reply?.status ?? lastStatus;
      await time.sleep(PUSH_GAP, running.signal).catch(() => null);
    }
  }

  const feeding = feed();
  const turnover = setInterval(
    () => turnOver(market.model, Date.now()),
    TURNOVER_GAP / market.model.speedup,
  );
  return {
    async stop() {
      running.abort();
      clearInterval(turnover);
      await Promise.all([feeding, stopWorkers()]);
    },
  };
}
