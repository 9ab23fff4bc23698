import { DAY, DEFAULT_SETTINGS, HOUR, MINUTE, SECOND } from '@drover/fleet';
import { People } from './people';
import { World, type Alterations } from './world';

export const DAYS_PER_FLEET = 2;

const SETTINGS = { mode: 'auto', max_dph: 4, target_proofs_hr: 500 };

/** One fleet's life. The same seed gives the same life. */
export async function simulate(seed: number, altered?: Alterations): Promise<World> {
  // Listings and heartbeats are most of the work, so only one fleet in twenty has the default pace.
  const pace = seed % 20 === 1 ? DEFAULT_SETTINGS.monitor_interval_s : 180;
  const settings = { ...SETTINGS, monitor_interval_s: pace };
  const world = new World({ seed, settings, tick: pace * SECOND, altered });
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
