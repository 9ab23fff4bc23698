import { Unavailable } from '@drover/bus';
import { MINUTE, SECOND } from '@drover/fleet';
import { rateLimited } from '@drover/simulator';
import { ScriptedWorld } from '../../../test/simulation/scripted-world';

/** Does something between the first grant's being recorded and its answer's arrival. */
function worldWithFirstGrant(meanwhile, isActive = () => true) {
  let isFirst = true;
  const ports = (real) => ({
    ...real,
    isActive,
    send: async (name, command) => {
      const outcome = await real.send(name, command);
      if (name !== 'market.attempt' || !isFirst) return outcome;
      isFirst = false;
      await meanwhile(world, command.uuid);
      return outcome;
    },
  });
  const world = new ScriptedWorld({ tick: SECOND, altered: { ports } });
  return world;
}

it('rents once, although two provisioners are at work', async () => {
  const world = new ScriptedWorld();
  world.market.conditions.offers_linger = true;
  world.startProvisioner();
  await world.launch();
  await world.pass(MINUTE);
  expect(world.calls('create')).toHaveLength(1);
});

it.each([
  ['comes late', (world) => world.clock.sleep(11 * SECOND)],
  ['is lost', () => Promise.reject(new Unavailable('No answer.'))],
])('gives back a grant that %s, and asks for another', async (_, meanwhile) => {
  const world = worldWithFirstGrant(meanwhile);
  await world.launch();
  await world.pass(MINUTE);

  expect(world.events('create_postponed')).toHaveLength(1);
  expect(world.events('create_attempted')).toHaveLength(2);
  expect(world.calls('create')).toHaveLength(1);
});

it('sends nothing once a standby could have taken over', async () => {
  let active = true;
  const world = worldWithFirstGrant(
    () => (active = false),
    () => active,
  );
  await world.launch();
  await world.pass(MINUTE);
  expect(world.events('create_postponed')).toHaveLength(1);
  expect(world.calls('create')).toEqual([]);
});

it('sends nothing for a launch that was killed as it was granted', async () => {
  const world = worldWithFirstGrant((world, uuid) => world.send('operator.kill', { uuid }));
  const uuid = await world.launch();
  await world.pass(SECOND);
  expect([world.stateOf(uuid), world.calls('create')]).toEqual(['ended', []]);
});

it('keeps reporting a rental through an outage of the controller', async () => {
  const world = worldWithFirstGrant((world) => world.controller.crash(10 * MINUTE));
  world.market.faults.always('list', 'server_error');
  await world.launch();
  await world.pass(12 * MINUTE);
  expect(world.events('rented')).toMatchObject([{ data: { rental: { vast_id: 7001 } } }]);
  expect(world.calls('create')).toHaveLength(1);
});

it('waits for as long as vast.ai asks, and then sends the order again', async () => {
  const world = new ScriptedWorld({ tick: SECOND });
  world.market.faults.next('create', rateLimited(40));
  await world.launch();
  await world.pass(MINUTE);

  const [refused, made] = world.calls('create');
  expect(made.at - refused.at).toBe(40 * SECOND);
  expect(world.market.rentals).toHaveLength(1);
});

it('never repeats a create whose outcome is unknown, and writes it off in the end', async () => {
  const world = new ScriptedWorld();
  world.market.faults.next('create', 'bad_gateway');
  const uuid = await world.launch();
  await world.pass(44 * MINUTE);
  expect(world.stateOf(uuid)).toBe('launching');

  await world.pass(5 * MINUTE);
  expect(world.stateOf(uuid)).toBe('ended');
  expect(world.calls('create')).toHaveLength(1);
});

it('ends a launch whose offer was taken, and offers it no more', async () => {
  const world = new ScriptedWorld();
  world.market.faults.next('create', 'offer_taken_400');
  const uuid = await world.launch();
  await world.pass(SECOND);

  expect(world.stateOf(uuid)).toBe('ended');
  expect((await world.ask('offers', {})).offers.map(({ id }) => id)).not.toContain(1001);
});

it('alerts when vast.ai wants credit for a launch, until it rents again', async () => {
  const world = new ScriptedWorld();
  const alerts = () => [...world.controller.fleet.alerts.values()].map(({ message }) => message);
  world.market.faults.next('create', 'insufficient_credit');
  await world.launch();
  await world.pass(MINUTE);
  expect(alerts()).toEqual([expect.stringContaining('too little credit')]);

  await world.launch(1002);
  await world.pass(MINUTE);
  expect(alerts()).toEqual([]);
});

it("rents a burst of 100 within vast.ai's rate limits, and is told to slow down once", async () => {
  const settings = { max_dph: 100, max_instances: 100 };
  const world = new ScriptedWorld({ tick: 5 * SECOND, machines: Array(100).fill({}), settings });
  world.market.conditions.call_gaps_ms = { create: 4500, search: 6000 };
  await world.ask('offers', {});
  for (let id = 1001; id <= 1100; id++) await world.launch(id);
  await world.pass(9 * MINUTE);

  expect([world.market.rentals.length, world.events('killed')]).toEqual([100, []]);
  expect(world.calls('create')).toHaveLength(101);
});
