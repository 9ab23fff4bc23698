import type { Endpoint } from '@drover/config';
import {
  DEFAULT_SETTINGS,
  HOUR,
  MINUTE,
  SECOND,
  type Instant,
  type SettingsPatch,
} from '@drover/fleet';
import { burstyArrivals, PretendCurio, startCurio } from './curio';
import { Market } from './market/market';
import { Random } from './random';
import { serveMarket, type ServedMarket, type ServeOptions } from './vast/serve-market';
import { startWorkers } from './workers/start-workers';

/** A minute of a boot takes a second. */
export const DEMO_SPEEDUP = 60;

/** Proofs take their real time, so the machines are large enough to keep things moving. */
const DEMO_GPUS = 4;

/** Intervals and deadlines are short, with room for a loaded machine. */
export const DEMO_SETTINGS = {
  mode: 'auto',
  bids: 'auto',
  image: 'simulated/cuzk:latest',
  offer_filter: DEFAULT_SETTINGS.offer_filter.replace('dph<=0.9', 'dph<=3.6'),
  target_proofs_hr: 1200,
  min_proofs_hr: 150,
  wait_slo_s: 120,
  max_dph: 12,
  max_instances: 8,
  min_rate: 120,
  // A boot's rent is a sixtieth of a real one's, so its download may cost no more either.
  params_gb: 0.8,
  settle_s: 10,
  monitor_interval_s: 2,
  charges_interval_s: 30,
  demand_interval_s: 2,
  demand_stale_s: 30,
  agent_interval_s: 5,
  agent_debounce_s: 1,
  scale_down_after_s: 20,
  register_timeout_s: 60,
  params_timeout_s: 90,
  bench_timeout_s: 60,
  heartbeat_timeout_s: 30,
  drain_timeout_s: 420,
  outbid_timeout_s: 360,
  approval_timeout_s: 120,
  usage_interval_s: 15,
} as const satisfies SettingsPatch;

interface DemoOptions {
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

/** In simulated time. */
const TURNOVER_GAP = 3 * HOUR;

/**
 * The longest-listed machine that is free leaves, and a new one comes. Drover avoids a machine that
 * failed for a real day, so a long demo would otherwise run out of them.
 */
export function turnOver(market: Market, now: Instant): void {
  const rented = new Set(market.live(now).map(({ machine }) => machine.machine_id));
  const oldest = [...market.machines].find(({ machine_id }) => !rented.has(machine_id));
  if (!oldest) return;
  market.machines.delete(oldest);
  market.removeRival(now, oldest);
  market.addRandomMachine();
}

/** In simulated time. Both are assumptions. */
const MEAN_TIME_TO = { lose_a_bid: 8 * HOUR, see_a_rival_leave: HOUR };

/** What other customers do in a span of simulated time: some take a bid's GPUs, and some leave. */
export function moveRivals(market: Market, random: Random, now: Instant, span: number): void {
  for (const machine_id of market.auction.rivals.keys()) {
    if (random.chance(span / MEAN_TIME_TO.see_a_rival_leave))
      market.removeRival(now, { machine_id });
  }
  for (const { bid, machine, isOutbid } of market.live(now)) {
    if (bid === null || isOutbid || !random.chance(span / MEAN_TIME_TO.lose_a_bid)) continue;
    if (random.chance(0.5)) market.addRival(now, machine);
    else market.addRival(now, machine, bid * random.between(1.05, 1.3));
  }
}

interface SimulationOptions {
  market: ServedMarket;
  /** Drover's DROVER_PROOF_LISTEN. */
  dispatcher: Endpoint;
  seed?: number;
}

interface Simulation {
  curio: PretendCurio;
  /** Ends the workers and Curio. The market stays open. */
  stop: () => Promise<void>;
}

const OPENING_BACKLOG = 45;
const MAX_PENDING = 90;

/** Starts the workers, and a Curio whose bursts of proofs they get through Drover. */
export function startSimulation({ market, dispatcher, seed = 1 }: SimulationOptions): Simulation {
  const { model } = market;
  const workers = startWorkers(market, DEMO_SETTINGS.params_gb);
  const curio = new PretendCurio(MAX_PENDING);
  curio.post(OPENING_BACKLOG);
  const stopCurio = startCurio(curio, dispatcher);

  const arrivals = burstyArrivals(new Random(seed), Date.now());
  let next = arrivals.next().value;
  const rivalry = new Random(seed + 1);
  const timers = [
    setInterval(() => moveRivals(model, rivalry, Date.now(), SECOND * model.speedup), SECOND),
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
