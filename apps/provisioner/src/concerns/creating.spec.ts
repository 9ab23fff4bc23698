import { Unavailable } from '@drover/bus';
import { MINUTE, SECOND } from '@drover/fleet';
import { rateLimited } from '@drover/simulator';
import { Scene } from '../../../../test/simulation/scene';

/** Does something between the first grant's being recorded and its answer's arrival. */
function sceneWithFirstGrant(meanwhile, isActive = () => true) {
  let isFirst = true;
  const ports = (real) => ({
    ...real,
    isActive,
    send: async (name, command) => {
      const outcome = await real.send(name, command);
      if (name !== 'market.attempt' || !isFirst) return outcome;
      isFirst = false;
      await meanwhile(scene, command.uuid);
      return outcome;
    },
  });
  const scene = new Scene({ tick: SECOND, altered: { ports } });
  return scene;
}

it('rents once, although two provisioners are at work', async () => {
  const scene = new Scene();
  scene.market.conditions.offers_linger = true;
  scene.startProvisioner();
  await scene.launch();
  await scene.pass(MINUTE);
  expect(scene.calls('create')).toHaveLength(1);
});

it.each([
  ['comes late', (scene) => scene.clock.sleep(11 * SECOND)],
  ['is lost', () => Promise.reject(new Unavailable('No answer.'))],
])('gives back a grant that %s, and asks for another', async (_, meanwhile) => {
  const scene = sceneWithFirstGrant(meanwhile);
  await scene.launch();
  await scene.pass(MINUTE);

  expect(scene.events('create_postponed')).toHaveLength(1);
  expect(scene.events('create_attempted')).toHaveLength(2);
  expect(scene.calls('create')).toHaveLength(1);
});

it('sends nothing once a standby could have taken over', async () => {
  let active = true;
  const scene = sceneWithFirstGrant(
    () => (active = false),
    () => active,
  );
  await scene.launch();
  await scene.pass(MINUTE);
  expect(scene.events('create_postponed')).toHaveLength(1);
  expect(scene.calls('create')).toEqual([]);
});

it('sends nothing for a launch that was killed as it was granted', async () => {
  const scene = sceneWithFirstGrant((scene, uuid) => scene.send('operator.kill', { uuid }));
  const uuid = await scene.launch();
  await scene.pass(SECOND);
  expect([scene.stateOf(uuid), scene.calls('create')]).toEqual(['ended', []]);
});

it('keeps reporting a rental through an outage of the controller', async () => {
  const scene = sceneWithFirstGrant((scene) => scene.controller.crash(10 * MINUTE));
  scene.market.faults.always('list', 'server_error');
  await scene.launch();
  await scene.pass(12 * MINUTE);
  expect(scene.events('rented')).toMatchObject([{ data: { rental: { vast_id: 7001 } } }]);
  expect(scene.calls('create')).toHaveLength(1);
});

it('waits for as long as vast.ai asks, and then sends the order again', async () => {
  const scene = new Scene({ tick: SECOND });
  scene.market.faults.next('create', rateLimited(40));
  await scene.launch();
  await scene.pass(MINUTE);

  const [refused, made] = scene.calls('create');
  expect(made.at - refused.at).toBe(40 * SECOND);
  expect(scene.market.rentals).toHaveLength(1);
});

it('never repeats a create whose outcome is unknown, and writes it off in the end', async () => {
  const scene = new Scene();
  scene.market.faults.next('create', 'bad_gateway');
  const uuid = await scene.launch();
  await scene.pass(44 * MINUTE);
  expect(scene.stateOf(uuid)).toBe('launching');

  await scene.pass(5 * MINUTE);
  expect(scene.stateOf(uuid)).toBe('ended');
  expect(scene.calls('create')).toHaveLength(1);
});

it('ends a launch whose offer was taken, and offers it no more', async () => {
  const scene = new Scene();
  scene.market.faults.next('create', 'offer_taken_400');
  const uuid = await scene.launch();
  await scene.pass(SECOND);

  expect(scene.stateOf(uuid)).toBe('ended');
  expect((await scene.ask('offers', {})).offers.map(({ id }) => id)).not.toContain(1001);
});

it('alerts when vast.ai wants credit for a launch, until it rents again', async () => {
  const scene = new Scene();
  const alerts = () =>
    [...scene.controller.fleet.desk.alerts.values()].map(({ message }) => message);
  scene.market.faults.next('create', 'insufficient_credit');
  await scene.launch();
  await scene.pass(MINUTE);
  expect(alerts()).toEqual([expect.stringContaining('too little credit')]);

  await scene.launch(1002);
  await scene.pass(MINUTE);
  expect(alerts()).toEqual([]);
});
