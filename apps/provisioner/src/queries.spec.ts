import { MINUTE } from '@drover/fleet';
import { ScriptedWorld } from '../../../test/simulation/scripted-world';

const quote = (world, offer_id = 1001, disk_gb = 250) => world.ask('quote', { offer_id, disk_gb });
const raisePrices = (world) =>
  world.market.machines.forEach((machine) => (machine.dph_base += 0.1));
const costing = (dph) => ({ status: 'quoted', offer: { dph_total: expect.closeTo(dph) } });

it('prices several launches from one search', async () => {
  const world = new ScriptedWorld();
  await world.ask('offers', {});
  await world.ask('offers', {});
  for (const id of [1001, 1002, 1003]) expect(await quote(world, id)).toMatchObject(costing(0.5));
  expect([world.calls('search').length, world.calls('quote').length]).toEqual([1, 0]);
});

it('asks again for another disk size, and when the search is a minute old', async () => {
  const world = new ScriptedWorld();
  await world.ask('offers', {});
  expect(await quote(world, 1001, 500)).toMatchObject(costing(0.55));

  raisePrices(world);
  await world.pass(MINUTE);
  expect(await quote(world)).toMatchObject(costing(0.6));
});

it('asks again for a price that a person has agreed to', async () => {
  const world = new ScriptedWorld();
  await world.ask('offers', {});
  raisePrices(world);

  const launch = world.send('operator.launch', { offer_id: 1001, max_dph: 0.5, key: 'k' });
  await expect(launch).rejects.toThrow('costs $0.6 an hour');
});

it('gives no old price when the search quota is spent', async () => {
  const world = new ScriptedWorld();
  await world.ask('offers', {});
  await world.pass(2 * MINUTE);
  world.market.faults.always('any', 'search_quota');

  expect(await world.ask('offers', {})).toMatchObject({ status: 'listed' });
  expect(await quote(world)).toMatchObject({ status: 'unavailable' });
});

it.each([
  ['finds nothing', { status: 200, body: { offers: [] } }],
  ['is rejected', 'invalid_args'],
])('checks the ordinary search when the search by offer %s', async (_, fault) => {
  const world = new ScriptedWorld();
  world.market.faults.always('quote', fault);
  expect(await quote(world)).toMatchObject(costing(0.5));
});

it('says that an offer is gone when neither search has it', async () => {
  expect(await quote(new ScriptedWorld(), 9999)).toEqual({ status: 'gone' });
});

it('tells an unreadable market from one with no offers', async () => {
  const world = new ScriptedWorld();
  expect(await world.ask('offers', { filter: 'dph<0.01' })).toMatchObject({ offers: [] });
  world.market.faults.always('search', 'bad_gateway');
  expect(await world.ask('offers', {})).toMatchObject({ status: 'unavailable' });
});

it("does not fetch the log of the owner's other instances", async () => {
  const world = new ScriptedWorld();
  const { id } = world.market.addStranger(world.now);
  expect(await world.ask('containerLog', id)).toEqual({ text: null });
  expect(world.calls('logs')).toEqual([]);
});

it('prices a burst from one search, although asking has used up the allowance', async () => {
  const world = new ScriptedWorld({ machines: Array(300).fill({}) });
  for (let minute = 0; minute < 10; minute++) {
    await world.ask('offers', {});
    await world.pass(MINUTE);
  }
  raisePrices(world);
  for (const machine of [...world.market.machines].slice(50, 100))
    world.market.machines.delete(machine);
  const searches = world.calls('search').length;

  const quotes = [];
  for (let id = 1001; id <= 1100; id++) quotes.push(await quote(world, id));
  expect(quotes).toMatchObject([
    ...Array(50).fill(costing(0.6)),
    ...Array(50).fill({ status: 'gone' }),
  ]);
  expect([world.calls('search').length - searches, world.calls('quote').length]).toEqual([2, 3]);
});
