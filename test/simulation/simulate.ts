import { DAY, HOUR, MINUTE } from '@drover/fleet';
import { Actors } from './actors';
import { World, type Alterations } from './world';

export const DAYS_PER_FLEET = 2;

const SETTINGS = { mode: 'auto', max_dph: 4, target_proofs_hr: 500, outbid_timeout_s: 7200 };
/** Listings and heartbeats are most of the work, so only one fleet in fifty has the default pace. */
const SLOW_PACE = {
  monitor_interval_s: 300,
  heartbeat_timeout_s: 2000,
  job_timeout_s: 3000,
  demand_stale_s: 900,
};

/** One fleet from start to end. The same seed gives the same run. */
export async function simulate(seed: number, altered?: Alterations): Promise<World> {
  const worker_mode = seed % 4 === 2 ? 'custom' : 'dispatch';
  const bids = seed % 3 === 1 ? 'off' : 'auto';
  const settings = { ...SETTINGS, worker_mode, bids, ...(seed % 50 !== 1 && SLOW_PACE) };
  const world = new World({ seed, settings, altered });
  const { clock, checker, faults } = world;
  const hasFailed = () => checker.failure !== null;

  const actors = new Actors(world);
  void faults.injectUntil(world.now + DAYS_PER_FLEET * DAY);
  await clock.run(DAYS_PER_FLEET * DAY, hasFailed);

  await clock.run(Math.max(0, faults.lastEnd - world.now), hasFailed);
  void actors.killAllAndStop();
  await clock.run(HOUR + MINUTE, hasFailed);
  checker.checkNothingRemains();
  return world;
}

export const failureOf = (seed: number, { violation, details }): string =>
  `Seed ${seed}: ${violation}: ${details}. Replay it with: npm run simulate -- --seed ${seed}`;
