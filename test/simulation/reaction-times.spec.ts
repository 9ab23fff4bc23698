import { MINUTE, SECOND } from '@drover/fleet';
import { ScriptedWorld } from './scripted-world';

// Drover's default settings, and worker.sh's default heartbeat.
const PACE = { tick: SECOND, heartbeatEvery: 30 * SECOND };

it('sends the destroy call of a failed benchmark without waiting for any interval', async () => {
  const world = new ScriptedWorld({ ...PACE, machines: [{ proofs_hr: 12 }] });
  await world.launch();
  await world.until(() => world.calls('destroy').length > 0);

  const [{ time, data }] = world.events('killed');
  expect(data.cause).toBe('bench_failed');
  expect(world.calls('destroy')[0].at).toBe(Date.parse(time));
});

it.each([0, 1, 8, 15, 22, 29])(
  'sends the destroy call of a container that exits %i s after a heartbeat within two minutes',
  async (seconds) => {
    const quick = { pull_ms: MINUTE + seconds * 2 * SECOND, params_ms: MINUTE, bench_ms: MINUTE };
    const world = new ScriptedWorld({ ...PACE, machines: [quick] });
    await world.bootWorkers(1);
    await world.pass(2 * MINUTE + seconds * SECOND);
    const exitedAt = world.now;
    world.market.rentals[0].setStatus(exitedAt, { actual_status: 'exited' });

    await world.until(() => world.calls('destroy').length > 0);
    expect(world.calls('destroy')[0].at - exitedAt).toBeLessThanOrEqual(2 * MINUTE);
  },
);
