import { MINUTE, SECOND } from '@drover/fleet';
import { ScriptedWorld } from '../../../test/simulation/scripted-world';

const bid = async (world, offer_id) =>
  (await world.send('operator.launch', { offer_id, bid: 0.3, key: world.newId() })).uuid;

/** So many bids of $0.30 that vast.ai has listed. */
async function bidding(count = 1) {
  const world = new ScriptedWorld({ tick: SECOND });
  const uuids = [];
  while (uuids.length < count) uuids.push(await bid(world, 1001 + uuids.length));
  await world.until(() => uuids.every((uuid) => world.controller.fleet.instances.get(uuid).listed));
  const bids = () => world.market.rentals.map(({ bid }) => bid);
  const raiseAll = () =>
    Promise.all(uuids.map((uuid) => world.send('operator.bid', { uuid, bid: 0.35 })));
  return { world, bids, raiseAll };
}

it('rents with the bid, and places changes without ever being told to slow down', async () => {
  const { world, bids, raiseAll } = await bidding(3);
  expect(bids()).toEqual([0.3, 0.3, 0.3]);
  await raiseAll();
  await world.pass(15 * SECOND);

  expect(bids()).toEqual([0.35, 0.35, 0.35]);
  expect(world.calls('change_bid').map(({ fault }) => fault)).toEqual([null, null, null]);
  expect(world.events('bid_placed')).toHaveLength(3);
});

it.each(['rate_limited_detail', 'drop', 'bad_gateway', 'empty_reply'])(
  'tries again after %s',
  async (fault) => {
    const { world, bids, raiseAll } = await bidding();
    world.market.faults.next('change_bid', fault, { times: 2 });
    await raiseAll();
    await world.pass(15 * SECOND);
    expect([bids(), world.events('bid_placed').length]).toEqual([[0.35], 1]);
  },
);

it("reports a refusal once, in vast.ai's words", async () => {
  const { world, bids, raiseAll } = await bidding();
  world.market.faults.next('change_bid', 'invalid_args');
  await raiseAll();
  await world.pass(MINUTE);

  expect([bids(), world.calls('change_bid').length]).toEqual([[0.3], 1]);
  expect(world.events('bid_refused')[0].data.reason).toContain('Invalid arguments');
});

it('goes on to the next bid while one keeps failing', async () => {
  const { world, raiseAll } = await bidding(2);
  world.market.faults.always('change_bid', 'server_error');
  await raiseAll();
  await world.pass(10 * SECOND);
  expect(new Set(world.calls('change_bid').map(({ id }) => id))).toEqual(new Set([7001, 7002]));
});
