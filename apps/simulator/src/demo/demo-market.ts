import { MINUTE } from '@drover/fleet';
import { Market } from '../market/market';
import { serveMarket, type ServedMarket, type ServeOptions } from '../vast/serve-market';
import { DEMO_GPUS, DEMO_SPEEDUP } from './settings';

export interface DemoOptions {
  seed?: number;
  speedup?: number;
}

const QUICK_BOOT = {
  pull_ms: 2 * MINUTE,
  params_ms: 3 * MINUTE,
  bench_ms: 3 * MINUTE,
  fault: null,
};

/** The opening goes by the order of renting, so it plays out whichever offers are chosen. */
export function demoMarket({ seed = 1, speedup = DEMO_SPEEDUP }: DemoOptions = {}): Market {
  const market = new Market({ seed, speedup, machines: 20, gpus: DEMO_GPUS, history: 200 });
  market.scriptRentals(
    { ...QUICK_BOOT, proofs_hr: 69.6 },
    { ...QUICK_BOOT, proofs_hr: 247.2, fault: 'watchdog', fault_after_ms: 35 * MINUTE },
    { ...QUICK_BOOT, proofs_hr: 273.2 },
  );
  return market;
}

/** The demo's marketplace. It comes first, since Drover needs its URL and key to start. */
export const startMarket = (options?: DemoOptions & ServeOptions): Promise<ServedMarket> =>
  serveMarket(demoMarket(options), options);
