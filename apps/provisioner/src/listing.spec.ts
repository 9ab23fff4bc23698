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
