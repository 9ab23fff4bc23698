import type { Endpoint } from '@drover/config';
import { SECOND } from '@drover/fleet';
import { burstyArrivals } from '../curio/bursts';
import { PretendCurio } from '../curio/curio';
import { startCurio } from '../curio/start-curio';
import { Random } from '../random';
import type { ServedMarket } from '../vast/serve-market';
import { startWorkers } from '../workers/start-workers';
import { turnOver, TURNOVER_GAP } from './turnover';

export interface SimulationOptions {
  market: ServedMarket;
  /** Drover's DROVER_PROOF_LISTEN. */
  dispatcher: Endpoint;
  seed?: number;
}

export interface Simulation {
  curio: PretendCurio;
  /** Ends the workers and Curio. The market stays open. */
  stop: () => Promise<void>;
}

const OPENING_BACKLOG = 45;
const MAX_PENDING = 90;

/** Starts the workers, and a Curio whose bursts of proofs they get through Drover. */
export function startSimulation({ market, dispatcher, seed = 1 }: SimulationOptions): Simulation {
  const { model } = market;
  const workers = startWorkers(market);
  const curio = new PretendCurio(MAX_PENDING);
  curio.post(OPENING_BACKLOG);
  const stopCurio = startCurio(curio, dispatcher);

  const arrivals = burstyArrivals(new Random(seed), Date.now());
  let next = arrivals.next().value;
  const timers = [
    setInterval(() => {
      for (; next <= Date.now(); next = arrivals.next().value) curio.post();
    }, SECOND),
    setInterval(() => turnOver(model, Date.now()), TURNOVER_GAP / model.speedup),
  ];
  return {
    curio,
    async stop() {
      for (const timer of timers) clearInterval(timer);
      stopCurio();
      await workers.stop();
    },
  };
}
