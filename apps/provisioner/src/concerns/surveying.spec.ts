import { MINUTE, SECOND } from '@drover/fleet';
import { Scene } from '../../../../test/simulation/scene';

it('lists at the pace of the settings, from the moment that they change', async () => {
  const scene = new Scene({ tick: SECOND, settings: { monitor_interval_s: 3600 } });
  await scene.pass(MINUTE);
  expect(scene.calls('list')).toHaveLength(1);

  await scene.send('operator.configure', { patch: { monitor_interval_s: 10 } });
  await scene.pass(59 * SECOND);
  expect(scene.calls('list')).toHaveLength(7);
});

it('goes on listing while a look-up hangs, and does not pile more on it', async () => {
  const lookUp = jest.fn(() => new Promise(() => {}));
  const ports = (real) => ({ ...real, marketplace: { ...real.marketplace, lookUp } });
  const scene = new Scene({ altered: { ports } });
  scene.market.faults.always('list', 'empty_listing');
  await scene.launch();
  await scene.pass(5 * MINUTE);

  expect(scene.calls('list').length).toBeGreaterThanOrEqual(10);
  expect(lookUp.mock.calls).toEqual([[7001]]);
});

it('blames no machine when the credit runs out', async () => {
  const scene = new Scene();
  await scene.bootWorkers(2);
  scene.market.setCredit(scene.now, 0.37);
  await scene.until(() => scene.events('killed').length === 2);
  expect(scene.events('killed').map(({ data }) => data.fault)).toEqual(['account', 'account']);
});
