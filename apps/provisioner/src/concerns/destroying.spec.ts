import { MINUTE, SECOND } from '@drover/fleet';
import { Scene } from '../../../../test/simulation/scene';

async function twoRented(altered?) {
  const scene = new Scene({ tick: SECOND, altered });
  const uuids = [await scene.launch(1001), await scene.launch(1002)];
  await scene.pass(SECOND);
  return { scene, uuids };
}

it('destroys nothing while the fleet is frozen, even if its replica has not heard so', async () => {
  const { scene, uuids } = await twoRented();
  scene.market.faults.next('destroy', 'server_error');
  await scene.send('operator.kill', { uuid: uuids[0] });
  await scene.pass(0);

  [...scene.provisioners][0].fallBehind(MINUTE);
  await scene.send('service.freeze', { key: 'restored', reason: 'a backup was restored' });
  await scene.pass(5 * MINUTE);
  expect(scene.calls('destroy')).toHaveLength(1);

  await scene.send('operator.confirm');
  await scene.pass(MINUTE);
  expect(scene.stateOf(uuids[0])).toBe('ended');
});

it('lets no call that hangs hold up another', async () => {
  const hangingOnTheFirst = ({ marketplace, ...ports }) => {
    const destroy = (id) => (id === 7001 ? new Promise(() => {}) : marketplace.destroy(id));
    return { ...ports, marketplace: { ...marketplace, destroy } };
  };
  const { scene, uuids } = await twoRented({ ports: hangingOnTheFirst });
  await scene.send('operator.kill_all');
  await scene.pass(0);
  expect(uuids.map((uuid) => scene.stateOf(uuid))).toEqual(['killed', 'ended']);
});

it('backs off up to a minute, and carries on after a restart', async () => {
  const { scene, uuids } = await twoRented();
  const lift = scene.market.faults.always('destroy', 'bad_gateway');
  await scene.send('operator.kill', { uuid: uuids[0] });
  await scene.pass(4 * MINUTE);
  const times = scene.calls('destroy').map(({ at }) => at / SECOND);
  expect(times.slice(1).map((at, index) => at - times[index])).toEqual([
    1, 2, 4, 8, 16, 32, 60, 60,
  ]);

  [...scene.provisioners][0].die();
  lift();
  scene.startProvisioner();
  await scene.pass(SECOND);
  expect(scene.stateOf(uuids[0])).toBe('ended');
});

it.each([
  ['destroy', 'ignored_destroy'],
  ['look_up', 'bare_404'],
])('believes only a look-up, when a %s meets %s', async (operation, fault) => {
  const { scene, uuids } = await twoRented();
  await scene.pass(MINUTE);
  const lift = scene.market.faults.always(operation, fault);
  await scene.send('operator.kill', { uuid: uuids[0] });
  await scene.pass(MINUTE);
  expect(scene.stateOf(uuids[0])).toBe('killed');

  lift();
  await scene.pass(MINUTE);
  expect(scene.stateOf(uuids[0])).toBe('ended');
});

it('confirms a destroy that worked although every reply is lost', async () => {
  const { scene, uuids } = await twoRented();
  scene.market.faults.always('destroy', 'drop', { applied: true });
  await scene.send('operator.kill', { uuid: uuids[0] });
  await scene.pass(0);
  expect(scene.stateOf(uuids[0])).toBe('ended');
});

it('goes on destroying a new rental that vast.ai denies, until it shows and goes', async () => {
  let isDenied = true;
  const denying = ({ marketplace, ...ports }) => {
    const list = async () => (isDenied ? [] : marketplace.list());
    const lookUp = async (id) => (isDenied ? null : marketplace.lookUp(id));
    const destroy = async (id) => (isDenied ? undefined : marketplace.destroy(id));
    return { ...ports, marketplace: { ...marketplace, list, lookUp, destroy } };
  };
  const { scene, uuids } = await twoRented({ ports: denying });
  await scene.send('operator.kill', { uuid: uuids[0] });
  await scene.pass(2 * MINUTE);
  expect(scene.stateOf(uuids[0])).toBe('killed');

  isDenied = false;
  await scene.pass(MINUTE);
  expect(scene.stateOf(uuids[0])).toBe('ended');
  expect(scene.market.live(scene.now)).toHaveLength(1);
});
