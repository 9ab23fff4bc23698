import { MINUTE, SECOND } from '@drover/fleet';
import { ScriptedWorld } from '../../../test/simulation/scripted-world';

it('lists at the pace of the settings, from the moment that they change', async () => {
  const world = new ScriptedWorld({ tick: SECOND, settings: { monitor_interval_s: 3600 } });
  await world.pass(MINUTE);
  expect(world.calls('list')).toHaveLength(1);

  await world.send('operator.configure', { patch: { monitor_interval_s: 10 } });
  await world.pass(59 * SECOND);
  expect(world.calls('list')).toHaveLength(7);
});

it('goes on listing while a look-up hangs, and does not pile more on it', async () => {
  const lookUp = jest.fn(() => new Promise(() => {}));
  const ports = (real) => ({ ...real, marketplace: { ...real.marketplace, lookUp } });
  const world = new ScriptedWorld({ altered: { ports } });
  world.market.faults.always('list', 'empty_listing');
  await world.launch();
  await world.pass(5 * MINUTE);

  expect(world.calls('list').length).toBeGreaterThanOrEqual(10);
  expect(lookUp.mock.calls).toEqual([[7001]]);
});

it('blames no machine when the credit runs out', async () => {
  const world = new ScriptedWorld();
  await world.bootWorkers(2);
  world.market.setCredit(world.now, 0.37);
  await world.until(() => world.events('killed').length === 2);
  expect(world.events('killed').map(({ data }) => data.fault)).toEqual(['account', 'account']);
});

describe('with a bid', () => {
  async function runningBid(options = {}) {
    const world = new ScriptedWorld({ tick: SECOND, machines: [{ pull_ms: 0 }], ...options });
    await world.send('operator.launch', { offer_id: 1001, bid: 0.3, key: 'k' });
    await world.until(() => world.events('registered').length > 0);
    return world;
  }

  it('notices within 10 s that it has lost, and then slows down again', async () => {
    const world = await runningBid();
    await world.pass(33 * SECOND);
    world.market.addRival(world.now, { machine_id: 101 });
    await world.pass(10 * SECOND);
    expect(world.events('outbid')).toHaveLength(1);

    const calls = () => world.calls('list').length + world.calls('credit').length;
    const before = calls();
    await world.pass(2 * MINUTE);
    expect(calls() - before).toBe(4);
  });

  it.each(['loading', 'exited'])('keeps one that shows as %s while it resumes', async (status) => {
    const world = await runningBid({ machines: [{ params_ms: 0, bench_ms: 0 }] });
    world.market.conditions.status_while_resuming = status;
    world.market.addRival(world.now, { machine_id: 101 });
    await world.pass(3 * MINUTE);
    world.market.removeRival(world.now, { machine_id: 101 });
    await world.pass(2 * MINUTE);

    const counts = ['outbid', 'restarted', 'killed'].map((name) => world.events(name).length);
    expect(counts).toEqual([1, 1, 0]);
  });

  it('has the credit in hand before it reports a stop, however slowly that comes', async () => {
    let delay = () => Promise.resolve();
    const ports = (real) => {
      const credit = () => delay().then(real.marketplace.credit);
      return { ...real, marketplace: { ...real.marketplace, credit } };
    };
    const world = await runningBid({ altered: { ports } });
    delay = () => world.clock.sleep(8 * SECOND);
    await world.pass(MINUTE);
    world.market.setCredit(world.now, 0);
    await world.until(() => world.events('killed').length > 0);

    expect(world.events('outbid')).toEqual([]);
    expect(world.events('killed')[0].data.fault).toBe('account');
  });
});
