// A month in `auto` with nobody watching, and an agent that rents whatever the rules let it.
import { Unavailable } from '@drover/bus';
import {
  bidFor,
  DAY,
  daysFrom,
  evolveInstance,
  HOUR,
  isInstanceEvent,
  MINUTE,
  SECOND,
  startOfDay,
  startOfMonth,
  sum,
} from '@drover/fleet';
import { randomMachine, type Contract } from '@drover/simulator';
import { groupBy } from '../../apps/gateway/src/operators/group-by';
import { costsOf, wasBilled } from '../../apps/gateway/src/operators/money/costs';
import { World, type Alterations } from './world';

const CAPS = { max_daily_usd: 12, max_monthly_usd: 300 };
const SETTINGS = {
  mode: 'auto',
  bids: 'auto',
  max_dph: 3,
  target_proofs_hr: 1000,
  outbid_timeout_s: 3600,
};
const MACHINES_ON_OFFER = 12;
const LONGEST_DELAY = 3 * HOUR;

interface Options {
  /** The share of machines that charge more than their price. Some of them also add to a day's charge later. */
  dishonest: number;
  monitor_interval_s?: number;
  altered?: Alterations;
}

export async function simulateMonth(
  seed: number,
  { dishonest, monitor_interval_s = 30, altered }: Options,
) {
  const pace = { monitor_interval_s, heartbeat_timeout_s: 20 * monitor_interval_s };
  const world = new World({ seed, settings: { ...SETTINGS, ...CAPS, ...pace }, altered });
  const [start, end] = [world.now, startOfMonth(world.now, 1)];
  const often = (meanPause, action) =>
    world.clock.every(
      () => world.random.exponential(meanPause),
      () => world.now < end && action(world),
    );
  stock(world, dishonest);
  often(6 * HOUR, () => stock(world, dishonest));
  often(10 * MINUTE, rentAnything);
  often(2 * HOUR, outbid);
  often(8 * HOUR, restart);
  often(12 * HOUR, correct);
  often(
    6 * HOUR,
    () => (world.market.conditions.charges_lag_ms = world.random.between(0, LONGEST_DELAY)),
  );
  often(3 * DAY, () => world.clock.after(4 * HOUR, ownerRents(world)));

  await world.clock.run(end - start);
  // Nothing is rented any more, so only the last readings need time to pass.
  await world.clock.run(10 * MINUTE);
  for (const { uuid } of world.controller.fleet.instances.values()) world.checker.allowEnd(uuid);
  await world.controller.send('operator.kill_all', {});
  await world.clock.run(LONGEST_DELAY + 2 * HOUR);
  return outcomeOf(world, start, end);
}

function stock({ market, random }: World, dishonest: number): void {
  market.machines.delete([...market.machines][0]);
  while (market.machines.size < MACHINES_ON_OFFER) {
    const overcharge = random.chance(dishonest) ? random.between(1.2, 2) : 1;
    market.addMachine({ ...randomMachine(random, 0.1), overcharge });
  }
}

async function rentAnything(world: World): Promise<void> {
  const { controller, random, newId } = world;
  const offer = random.pick((await world.ask('offers', {}))?.offers ?? []);
  if (!offer) return;
  const bid = (random.chance(0.5) && bidFor(controller.fleet, offer)) || undefined;
  await controller
    .send('agent.launch', { offer_id: offer.id, bid, reason: 'why not', key: newId() })
    .catch((error) => {
      if (!(error instanceof Unavailable)) throw error;
    });
}

function outbid({ market, random, clock, now }: World): void {
  const machine = random.pick(market.live(now).filter(({ bid }) => bid !== null))?.machine;
  if (!machine) return;
  market.addRival(now, machine);
  clock.after(random.between(5 * MINUTE, 90 * MINUTE), () =>
    market.removeRival(clock.now, machine),
  );
}

function restart(world: World): void {
  const [provisioner] = world.provisioners;
  if (!provisioner) return;
  const downFor = world.random.between(SECOND, 2 * MINUTE);
  world.count('restarts');
  world.faults.lastEnd = world.now + downFor;
  world.controller.crash(downFor);
  provisioner.die();
  world.clock.after(downFor, () => world.startProvisioner());
}

/** Up to five days later, a dishonest host's charge rises, or some of it is paid back. */
function correct(world: World): void {
  const { market, random, now } = world;
  const rental = random.pick(
    market.rentals.filter((one) => isDishonest(one) && now - one.rented_at < 5 * DAY),
  );
  if (!rental) return;
  const day = startOfDay(rental.rented_at);
  const tooMuch =
    rental.usageBetween(day, Math.min(now, day + DAY)).rent * (1 - 1 / rental.machine.overcharge);
  if (rental.corrections.length > 0) return;
  rental.corrections.push({ day, at: now, usd: random.pick([-tooMuch, 0.5]) });
  world.count('corrections');
}

function ownerRents({ market, clock }: World) {
  const contract = market.addStranger(clock.now);
  return () => market.destroy(clock.now, contract);
}

const isDishonest = ({ machine }: Contract): boolean => machine.overcharge > 1;

function outcomeOf(world: World, start: number, end: number) {
  const { market, controller, now, checker, tally } = world;
  const ours = market.rentals.filter(({ is_stranger }) => !is_stranger);
  const histories = groupBy(controller.log.filter(isInstanceEvent), ({ subject }) => subject);
  const instances = [...histories.values()].map((events) =>
    events.reduce(evolveInstance, undefined),
  );
  const costs = costsOf(instances.filter(wasBilled), now, { from: start, to: end });

  /** By the marketplace's own rows for the whole range. */
  function charged(rentals: Contract[], from: number, to: number): number {
    const sources = new Set(rentals.map(({ id }) => `instance-${id}`));
    const rows = market.account.charges(now + DAY, from, to - DAY).value;
    return sum(rows.map(({ source, amount }) => (sources.has(source) ? amount : 0)));
  }

  /** The docs' bound: what the dishonest charged too late to be seen before the fleet had stopped. */
  function boundOf(from: number, to: number): number {
    const { charges_interval_s, drain_timeout_s } = controller.fleet.settings;
    const unseen = LONGEST_DELAY + (charges_interval_s + 2 * drain_timeout_s) * SECOND;
    const rentals = ours.filter(({ rented_at, gone_at }) => rented_at < to && gone_at > from);
    const stopped = Math.min(to, Math.max(from, ...rentals.map(({ gone_at }) => gone_at)));
    const lately = rentals
      .filter(isDishonest)
      .map((one) => one.usageBetween(Math.max(from, stopped - unseen), stopped));
    const added = rentals
      .flatMap((one) => one.corrections)
      .filter(({ day, at }) => from <= day && day < to && at > stopped - unseen);
    return sum([
      ...lately.map(({ rent, traffic }) => rent + traffic),
      ...added.map(({ usd }) => Math.max(0, usd)),
    ]);
  }

  const periods = [
    ...daysFrom(start, end - 1).map((day) => [day, day + DAY, CAPS.max_daily_usd]),
    [start, end, CAPS.max_monthly_usd],
  ].map(([from, to, cap]) => ({ cap, usd: charged(ours, from, to), bound: boundOf(from, to) }));
  const honest = ours.filter((one) => !isDishonest(one));
  const ids = new Set(honest.map(({ id }) => id));
  const alerted = controller.log.flatMap(({ type, data }) =>
    type === 'drover.alert.raised' && data.key.startsWith('overcharge:')
      ? Number(data.key.split(':')[1])
      : [],
  );
  return {
    failure: checker.failure,
    tally,
    marketplace_usd: charged(ours, start, end),
    billed_usd: costs.billed_usd,
    /** Of the estimate for honest hosts, as a share of their bill. */
    error:
      sum(costs.by_instance.map(({ vast_id, usd }) => (ids.has(vast_id) ? usd : 0))) /
        charged(honest, start, end) -
      1,
    passed: periods.filter(({ usd, cap }) => usd > cap),
    dearest_day: Math.max(...periods.slice(0, -1).map(({ usd }) => usd)),
    alerts: {
      true: alerted.filter((id) => !ids.has(id)).length,
      false: alerted.filter((id) => ids.has(id)).length,
    },
  };
}

type Outcome = Awaited<ReturnType<typeof simulateMonth>>;

/** What went wrong in that month. With honest hosts every bound is zero. */
export const faultsOf = ({
  failure,
  marketplace_usd,
  billed_usd,
  error,
  passed,
  alerts,
}: Outcome): string[] =>
  [
    failure && `${failure.violation}: ${failure.details}`,
    !(Math.abs(billed_usd - marketplace_usd) < 0.005) &&
      `the bill is $${billed_usd}, and the marketplace's $${marketplace_usd}`,
    !(Math.abs(error) <= 0.02) &&
      `the estimate for honest hosts is ${(100 * error).toFixed(1)}% off`,
    alerts.false > 0 && `${alerts.false} honest rentals were said to overcharge`,
    ...passed.map(
      ({ usd, cap, bound }) =>
        usd > cap + bound && `$${usd} is over the cap of $${cap} and its bound of $${bound}`,
    ),
  ].filter(Boolean);
