import { HOUR, SECOND } from '@drover/fleet';
import {
  capacity,
  type Observation,
  type PlannerDemand,
  type PlannerInstance,
} from '../observe/observation';
import { sumOf } from '../numbers';
import { fleetWide, shrink, typicalBoot, typicalRate } from './hardware';
import { oddsFrom, type Odds } from './odds';

/** A boot that takes more of the objective than this leaves no useful time to prove in. */
const LONGEST_USEFUL_BOOT = 0.9;

/** An observation in which demand is known, with the figures that every rule derives from it. */
export interface Outlook extends Observation {
  demand: PlannerDemand;
  running: PlannerInstance[];
  booting: PlannerInstance[];
  outbid: PlannerInstance[];
  /** Proofs per hour, running and booting. */
  projected: number;
  /** Nothing is added once `projected` reaches it. */
  ceiling: number;
  /** What other provers add to all three. The target and the minimum are for the fleet alone. */
  outside: number;
  typical_rate: number;
  boot: number;
  boot_success: number;
  /** The idle time that costs as much as a boot, with its traffic and its failures. */
  boot_worth: number;
  odds: Odds;
  /** Whether a worker that is launched when a proof arrives can start it on time. */
  reachable: boolean;
  /** The wait that the fleet is sized for: the objective, unless that is out of reach. */
  patience: number;
}

/** As workers that are free, and cannot be stopped. */
const outsideProvers = ({ now }: Observation, { outside = [] }: PlannerDemand): PlannerInstance[] =>
  outside.map(({ rate, idle }, index) => ({
    ...{ uuid: `outside-${index}`, state: 'running', machine_id: null, rate, proven: true },
    ...{ dph: 0, since: 0, idle_since: idle ? now : null, held: true, can_take_back: false },
  }));

/** How long the fleet's rentals run for what their boots downloaded. */
function trafficAsTime(instances: readonly PlannerInstance[]): number {
  const dph = sumOf(instances, (one) => (one.traffic_usd === undefined ? 0 : one.dph));
  return dph > 0 ? (sumOf(instances, (one) => one.traffic_usd ?? 0) / dph) * HOUR : 0;
}

export function assess(observation: Observation, demand: PlannerDemand): Outlook {
  const { now, market_readable, instances, budget, offers, measured, memory } = observation;
  const others = outsideProvers(observation, demand);
  const running = instances.filter(({ state }) => state === 'running').concat(others);
  const booting = instances.filter(({ state }) => state === 'booting');
  const outside = capacity(others);
  // A floor just above what runs brings one more worker, and keeps it while it boots.
  const oneMore = demand.needs_machine ? capacity(running) + 1 : 0;
  const min_proofs_hr = Math.max(observation.settings.min_proofs_hr + outside, oneMore);
  const settings = { ...observation.settings, min_proofs_hr };
  const objective = settings.wait_slo_s * SECOND;
  const boot = typicalBoot(measured, settings);
  const reachable = boot <= LONGEST_USEFUL_BOOT * objective;
  const patience = reachable ? objective : 2 * boot;
  // A run of failures must not be answered by renting many times over.
  const boot_success = Math.max(0.5, 1 - shrink(fleetWide(measured, 'boot_failure'), 0, 2));
  // Field by field, since a spread here costs a backtest a tenth of its time.
  return {
    now,
    settings,
    demand,
    market_readable,
    instances,
    budget,
    offers,
    measured,
    memory,
    bid_history: observation.bid_history,
    launch_block: observation.launch_block,
    rejected_launches: observation.rejected_launches,
    running,
    booting,
    outbid: instances.filter(({ state }) => state === 'outbid'),
    projected: capacity(running) + capacity(booting),
    ceiling: Math.max(settings.target_proofs_hr + outside, settings.min_proofs_hr),
    outside,
    typical_rate: typicalRate(measured, settings),
    boot,
    boot_success,
    boot_worth: (boot + trafficAsTime(instances)) / boot_success,
    odds: oddsFrom(observation.bid_history, patience),
    reachable,
    patience,
  };
}
