import { MINUTE } from '@drover/fleet';
import { Scene } from '../../../test/simulation/scene';

const quote = (scene, offer_id = 1001, disk_gb = 250) => scene.ask('quote', { offer_id, disk_gb });
const raisePrices = (scene) =>
  scene.market.machines.forEach((machine) => (machine.dph_base += 0.1));
const costing = (dph) => ({ status: 'quoted', offer: { dph_total: expect.closeTo(dph) } });

it('prices several launches from one search', async () => {
  const scene = new Scene();
  await scene.ask('offers', {});
  await scene.ask('offers', {});
  for (const id of [1001, 1002, 1003]) expect(await quote(scene, id)).toMatchObject(costing(0.5));
  expect([scene.calls('search').length, scene.calls('quote').length]).toEqual([1, 0]);
});

it('asks again for another disk size, and when the search is a minute old', async () => {
  const scene = new Scene();
  await scene.ask('offers', {});
  expect(await quote(scene, 1001, 500)).toMatchObject(costing(0.55));

  raisePrices(scene);
  await scene.pass(MINUTE);
  expect(await quote(scene)).toMatchObject(costing(0.6));
});

it('asks again for a price that a person has agreed to', async () => {
  const scene = new Scene();
  await scene.ask('offers', {});
  raisePrices(scene);

  const launch = scene.send('operator.launch', { offer_id: 1001, max_dph: 0.5, key: 'k' });
  await expect(launch).rejects.toThrow('costs $0.6 an hour');
});

it('gives no old price when the search quota is spent', async () => {
  const scene = new Scene();
  await scene.ask('offers', {});
  await scene.pass(2 * MINUTE);
  scene.market.faults.always('any', 'search_quota');

  expect(await scene.ask('offers', {})).toMatchObject({ status: 'listed' });
  expect(await quote(scene)).toMatchObject({ status: 'unavailable' });
});

it.each([
  ['finds nothing', { status: 200, body: { offers: [] } }],
  ['is rejected', 'invalid_args'],
])('checks the ordinary search when the search by offer %s', async (_, fault) => {
  const scene = new Scene();
  scene.market.faults.always('quote', fault);
  expect(await quote(scene)).toMatchObject(costing(0.5));
});

it('says that an offer is gone when neither search has it', async () => {
  expect(await quote(new Scene(), 9999)).toEqual({ status: 'gone' });
});

it('tells an unreadable market from one with no offers', async () => {
  const scene = new Scene();
  expect(await scene.ask('offers', { filter: 'dph<0.01' })).toMatchObject({ offers: [] });
  scene.market.faults.always('search', 'bad_gateway');
  expect(await scene.ask('offers', {})).toMatchObject({ status: 'unavailable' });
});

it("does not fetch the log of the owner's other instances", async () => {
  const scene = new Scene();
  const { id } = scene.market.addStranger(scene.now);
  expect(await scene.ask('containerLog', id)).toEqual({ text: null });
  expect(scene.calls('logs')).toEqual([]);
});
