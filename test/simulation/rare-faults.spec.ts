import { HOUR, MINUTE, SECOND } from '@drover/fleet';
import { ScriptedWorld } from './scripted-world';

it('ends a launch that was never sent, although the controller crashed as it killed it', async () => {
  const world = new ScriptedWorld();
  const uuid = await world.launch();
  jest.spyOn(world.faults, 'crashesController').mockReturnValueOnce(true);
  await expect(world.send('operator.kill', { uuid })).rejects.toThrow('No answer');
  expect(world.stateOf(uuid)).toBe('killed');

  await world.pass(MINUTE);
  expect([world.stateOf(uuid), world.calls('create')]).toEqual(['ended', []]);
});

it('does not take a listing that is delivered twice for two sightings', async () => {
  const twice = (ports) => ({
    ...ports,
    send: async (name, command) => {
      if (name === 'market.listing') await ports.send(name, command);
      return ports.send(name, command);
    },
  });
  const world = new ScriptedWorld({ altered: { ports: twice } });
  const uuid = await world.launch();
  await world.pass(MINUTE);
  jest
    .spyOn(world.faults, 'withFalseStatuses')
    .mockImplementationOnce(([rental]) => [{ ...rental, actual_status: 'exited' }]);

  await world.pass(HOUR);
  expect(world.stateOf(uuid)).toBe('running');
});

it('calls no worker stalled because no gateway has heard of its proofs', async () => {
  const world = new ScriptedWorld({ machines: [{ proofs_hr: 120 }, { proofs_hr: 31 }] });
  await world.bootWorkers(2);
  await world.pass(2 * HOUR + 30 * SECOND);

  world.gatewayDownUntil = world.now + 2 * HOUR;
  await world.pass(3 * HOUR);
  expect(world.events('killed')).toEqual([]);
});

it('finds a rental by the id that its worker gives, when neither create nor listings do', async () => {
  const world = new ScriptedWorld();
  world.market.faults.next('create', 'drop', { applied: true }).always('list', 'empty_listing');
  const [uuid] = await world.bootWorkers(1);

  await world.send('operator.kill', { uuid });
  await world.pass(MINUTE);
  expect(world.market.live(world.now)).toEqual([]);
});
