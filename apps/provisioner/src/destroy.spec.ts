import { MINUTE, SECOND } from '@drover/fleet';
import { ScriptedWorld } from '../../../test/simulation/scripted-world';

async function twoRented(altered?) {
  const world = new ScriptedWorld({ tick: SECOND, altered });
  const uuids = [await world.launch(1001), await world.launch(1002)];
  await world.pass(SECOND);
  return { world, uuids };
}

it('destroys nothing while the fleet is frozen, even if its replica has not heard so', async () => {
  const { world, uuids } = await twoRented();
  world.market.faults.next('destroy', 'server_error');
  await world.send('operator.kill', { uuid: uuids[0] });
  await world.pass(0);

  [...world.provisioners][0].fallBehind(MINUTE);
  await world.send('service.freeze', { key: 'restored', reason: 'a backup was restored' });
  await world.pass(5 * MINUTE);
  expect(world.calls('destroy')).toHaveLength(1);

  await world.send('operator.confirm');
  await world.pass(MINUTE);
  expect(world.stateOf(uuids[0])).toBe('ended');
});

it('lets no call that hangs hold up another', async () => {
  const hangingOnTheFirst = ({ marketplace, ...ports }) => {
    const destroy = (id) => (id === 7001 ? new Promise(() => {}) : marketplace.destroy(id));
    return { ...ports, marketplace: { ...marketplace, destroy } };
  };
  const { world, uuids } = await twoRented({ ports: hangingOnTheFirst });
  await world.send('operator.kill_all');
  await world.pass(0);
  expect(uuids.map((uuid) => world.stateOf(uuid))).toEqual(['killed', 'ended']);
});

it('backs off up to a minute, and carries on after a restart', async () => {
  const { world, uuids } = await twoRented();
  const lift = world.market.faults.always('destroy', 'bad_gateway');
  await world.send('operator.kill', { uuid: uuids[0] });
  await world.pass(4 * MINUTE);
  const times = world.calls('destroy').map(({ at }) => at / SECOND);
  expect(times.slice(1).map((at, index) => at - times[index])).toEqual([
    1, 2, 4, 8, 16, 32, 60, 60,
  ]);

  [...world.provisioners][0].die();
  lift();
  world.startProvisioner();
  await world.pass(SECOND);
  expect(world.stateOf(uuids[0])).toBe('ended');
});

it.each([
  ['destroy', 'ignored_destroy'],
  ['look_up', 'bare_404'],
])('believes only a look-up, when a %s meets %s', async (operation, fault) => {
  const { world, uuids } = await twoRented();
  await world.pass(MINUTE);
  const lift = world.market.faults.always(operation, fault);
  await world.send('operator.kill', { uuid: uuids[0] });
  await world.pass(MINUTE);
  expect(world.stateOf(uuids[0])).toBe('killed');

  lift();
  await world.pass(MINUTE);
  expect(world.stateOf(uuids[0])).toBe('ended');
});

it('confirms a destroy that worked although every reply is lost', async () => {
  const { world, uuids } = await twoRented();
  world.market.faults.always('destroy', 'drop', { applied: true });
  await world.send('operator.kill', { uuid: uuids[0] });
  await world.pass(0);
  expect(world.stateOf(uuids[0])).toBe('ended');
});

it('goes on destroying a new rental that vast.ai denies, until it shows and goes', async () => {
  let isDenied = true;
  const denying = ({ marketplace, ...ports }) => {
    const list = async () => (isDenied ? [] : marketplace.list());
    const lookUp = async (id) => (isDenied ? null : marketplace.lookUp(id));
    const destroy = async (id) => (isDenied ? undefined : marketplace.destroy(id));
    return { ...ports, marketplace: { ...marketplace, list, lookUp, destroy } };
  };
  const { world, uuids } = await twoRented({ ports: denying });
  await world.send('operator.kill', { uuid: uuids[0] });
  await world.pass(2 * MINUTE);
  expect(world.stateOf(uuids[0])).toBe('killed');

  isDenied = false;
  await world.pass(MINUTE);
  expect(world.stateOf(uuids[0])).toBe('ended');
  expect(world.market.live(world.now)).toHaveLength(1);
});
