import { DAY, HOUR, MINUTE } from '@drover/fleet';
import { People } from './people';
import { World, type Alterations } from './world';

export const DAYS_PER_FLEET = 2;

const SETTINGS = { mode: 'auto', max_dph: 4, target_proofs_hr: 500 };
/** Listings and heartbeats are most of the work, so only one fleet in fifty has the default pace. */
const SLOW_PACE = {
  monitor_interval_s: 300,
  heartbeat_timeout_s: 2000,
  job_timeout_s: 3000,
  demand_stale_s: 900,
};

/** One fleet's life. The same seed gives the same life. */
export async function simulate(seed: number, altered?: Alterations): Promise<World> {
  const worker_mode = seed % 4 === 2 ? 'custom' : 'dispatch';
  const settings = { ...SETTINGS, worker_mode, ...(seed % 50 !== 1 && SLOW_PACE) };
  const world = new World({ seed, settings, altered });
  const { clock, judge, weather } = world;
  const isConvicted = () => judge.verdict !== null;

  const people = new People(world);
  void weather.blowUntil(world.now + DAYS_PER_FLEET * DAY);
  await clock.run(DAYS_PER_FLEET * DAY, isConvicted);

  await clock.run(Math.max(0, weather.calmFrom - world.now), isConvicted);
  void people.leave();
  await clock.run(HOUR + MINUTE, isConvicted);
  judge.closeTheBooks();
  return world;
}

export const failureOf = (seed: number, { offence, details }): string =>
  `Seed ${seed}: ${offence}: ${details}. Replay it with: npm run simulate -- --seed ${seed}`;
