import { HOUR, MINUTE, SECOND } from '@drover/fleet';
import { Scene } from './scene';

it('ends a launch that was never sent, although the controller crashed as it killed it', async () => {
  const scene = new Scene();
  const uuid = await scene.launch();
  jest.spyOn(scene.weather, 'crashesController').mockReturnValueOnce(true);
  await expect(scene.send('operator.kill', { uuid })).rejects.toThrow('No answer');
  expect(scene.stateOf(uuid)).toBe('killed');

  await scene.pass(MINUTE);
  expect([scene.stateOf(uuid), scene.calls('create')]).toEqual(['ended', []]);
});

it('does not take a listing that is delivered twice for two sightings', async () => {
  const twice = (ports) => ({
    ...ports,
    send: async (name, command) => {
      if (name === 'market.listing') await ports.send(name, command);
      return ports.send(name, command);
    },
  });
  const scene = new Scene({ altered: { ports: twice } });
  const uuid = await scene.launch();
  await scene.pass(MINUTE);
  jest
    .spyOn(scene.weather, 'withSlips')
    .mockImplementationOnce(([rental]) => [{ ...rental, actual_status: 'exited' }]);

  await scene.pass(HOUR);
  expect(scene.stateOf(uuid)).toBe('running');
});

it('calls no worker stalled because no gateway has heard of its proofs', async () => {
  const scene = new Scene({ machines: [{ proofs_hr: 120 }, { proofs_hr: 31 }] });
  await scene.bootWorkers(2);
  await scene.pass(2 * HOUR + 30 * SECOND);

  scene.gatewayDownUntil = scene.now + 2 * HOUR;
  await scene.pass(3 * HOUR);
  expect(scene.events('killed')).toEqual([]);
});

it('finds a rental by the id that its worker gives, when neither create nor listings do', async () => {
  const scene = new Scene();
  scene.market.faults.next('create', 'drop', { applied: true }).always('list', 'empty_listing');
  const [uuid] = await scene.bootWorkers(1);

  await scene.send('operator.kill', { uuid });
  await scene.pass(MINUTE);
  expect(scene.market.live(scene.now)).toEqual([]);
});
