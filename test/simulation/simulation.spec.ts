import { lend } from '@drover/dispatch';
import { decide, HOUR } from '@drover/fleet';
import { ScriptedWorld } from './scripted-world';
import { failureOf, simulate } from './simulate';

const runs = new Map();
const runOf = (seed) => runs.get(seed) ?? runs.set(seed, simulate(seed)).get(seed);

it.each([2, 3])('keeps the money rules through the faults of seed %i', async (seed) => {
  const { checker, tally } = await runOf(seed);
  expect(checker.failure && failureOf(seed, checker.failure)).toBeNull();
  expect(tally.rentals).toBeGreaterThan(5);
  expect(tally['fault: bad reply from the marketplace']).toBeGreaterThan(50);
});

it('proves jobs meanwhile, in the fleets that dispatch', async () => {
  expect((await runOf(3)).tally.proofs).toBeGreaterThan(200);
});

it('gives the same log for the same seed', async () => {
  const logOf = async (run) => JSON.stringify((await run).controller.log, null, 1);
  expect(await logOf(simulate(3))).toBe(await logOf(runOf(3)));
});

describe('with a rule removed, the checkers find', () => {
  const NO_CAPS = { max_dph: 1000, max_instances: 1000, max_daily_usd: null };

  const withoutBudget = {
    rules: (fleet, name, command, context) => {
      const uncapped = { ...fleet, settings: { ...fleet.settings, ...NO_CAPS } };
      return decide(name === 'operator.configure' ? fleet : uncapped, name, command, context);
    },
  };
  const withoutBootDeadlines = {
    rules: (fleet, name, command, context) => {
      const decision = decide(fleet, name, command, context);
      const events = decision.events?.filter(({ data }) => data.cause !== 'timeout');
      return name === 'controller.sweep' ? { ...decision, events } : decision;
    },
  };
  const countingDowntimeAsSilence = {
    rules: (fleet, name, command, context) => {
      const observed = { ...context.observed, listening_since: 0, listened_until: context.now };
      return decide(fleet, name, command, { ...context, observed });
    },
  };
  const withMarketplace = (replace) => ({
    ports: ({ marketplace, ...ports }) => ({
      ...ports,
      marketplace: { ...marketplace, ...replace(marketplace) },
    }),
  });
  const retryingCreates = withMarketplace(({ create }) => ({
    create: async (order) => {
      const outcome = await create(order);
      return outcome.status === 'uncertain' ? create(order) : outcome;
    },
  }));
  const ignoringTheFleetId = withMarketplace(({ list }) => ({
    list: async () =>
      (await list()).map((one) => ({
        ...one,
        label: one.label?.replace('theirs', 'ours') ?? null,
      })),
  }));

  const withoutBlame = {
    rules: (fleet, name, command, context) =>
      /strike|unhealthy/.test(name)
        ? { events: [], reply: {} }
        : decide(fleet, name, command, context),
  };
  const lendingOnce = {
    lend: (queue, context) => {
      const tried = queue.open.filter(({ attempts, loan }) => attempts.length > 0 && !loan);
      const lent = lend({ ...queue, open: queue.open.deleteAll(tried.keys()) }, context);
      return { ...lent, open: lent.open.merge(tried) };
    },
  };

  // Each begins at a seed that shows it. After a change to the rules the search may go on, by
  // every fourth seed, which has the same worker_mode.
  it.each([
    ['launch over budget', withoutBudget, 2],
    ['leaked rental', withoutBootDeadlines, 10],
    ['healthy worker killed', countingDowntimeAsSilence, 46],
    ['double rental', retryingCreates, 26],
    ['stranger touched', ignoringTheFleetId, 6],
    ['leaked rental', withoutBlame, 37],
    ['job left waiting', lendingOnce, 3],
  ])('a %s', async (violation, altered, firstSeed) => {
    let [seed, failure] = [firstSeed - 4, null];
    while (failure?.violation !== violation && (seed += 4) < firstSeed + 100)
      ({ failure } = (await simulate(seed, altered)).checker);
    expect(failureOf(seed, failure ?? {})).toMatch(`Seed ${seed}: ${violation}`);
  });
});

describe('the record checker', () => {
  const withoutCredit = {
    rules: (fleet, name, command, context) =>
      decide(fleet, name, command, {
        ...context,
        observed: { ...context.observed, no_credit_at: null },
      }),
  };
  const withoutNewPrices = {
    rules: (fleet, name, command, context) => {
      const decision = decide(fleet, name, command, context);
      const isNewPrice = ({ type, subject, data }) =>
        type === 'drover.instance.rental_changed' &&
        fleet.instances.get(subject)?.listed &&
        data.rental.dph_total !== fleet.instances.get(subject).rental.dph_total;
      return { ...decision, events: decision.events?.filter((one) => !isNewPrice(one)) };
    },
  };

  const believingEveryClaim = {
    rules: (fleet, name, command, context) =>
      decide(
        fleet,
        name,
        name === 'worker.bench_done' ? { ...command, rate: 650 } : command,
        context,
      ),
  };

  async function emptyTheAccount(world: ScriptedWorld) {
    await world.bootWorkers(1);
    world.market.setCredit(world.now, 0);
    await world.until(() => world.events('killed').length > 0);
  }
  async function raiseThePrice(world: ScriptedWorld) {
    const [uuid] = await world.bootWorkers(1);
    world.market.rentals[0].reprice(world.now, 2);
    await world.pass(HOUR);
    world.checker.allowEnd(uuid);
    await world.send('operator.kill', { uuid });
    await world.until(() => world.stateOf(uuid) === 'ended');
  }
  async function lie(world: ScriptedWorld) {
    world.liars.add(103);
    await world.bootWorkers(3);
  }

  const withoutBids = {
    rules: (fleet, name, command, context) => {
      if (name !== 'market.listing') return decide(fleet, name, command, context);
      const instances = fleet.instances.map((one) => ({ ...one, bid: undefined }));
      const rentals = command.rentals.map((one) => ({ ...one, is_bid: false }));
      return decide({ ...fleet, instances }, name, { ...command, rentals }, context);
    },
  };
  async function loseABid(world: ScriptedWorld) {
    const { uuid } = await world.send('operator.launch', { offer_id: 1001, bid: 0.3, key: 'k' });
    await world.until(() => world.stateOf(uuid) === 'running');
    world.market.addRival(world.now, { machine_id: 101 });
    await world.pass(HOUR / 4);
  }

  it.each([
    ['healthy worker killed', loseABid, withoutBids],
    ['machine blamed unjustly', emptyTheAccount, withoutCredit],
    ['wrong bill', raiseThePrice, withoutNewPrices],
    ['claim believed', lie, believingEveryClaim],
  ])('finds a %s, but only with its rule removed', async (violation, script, altered) => {
    const worlds = [new ScriptedWorld(), new ScriptedWorld({ altered })];
    for (const world of worlds) await script(world);
    expect(worlds.map(({ checker }) => checker.failure?.violation)).toEqual([undefined, violation]);
  });
});
