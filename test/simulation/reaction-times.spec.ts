import { MINUTE, SECOND } from '@drover/fleet';
import { Scene } from './scene';

// Drover's default settings, and worker.sh's default heartbeat.
const PACE = { tick: SECOND, heartbeatEvery: 30 * SECOND };

it('sends the destroy call of a failed benchmark without waiting for any interval', async () => {
  const scene = new Scene({ ...PACE, machines: [{ proofs_hr: 12 }] });
  await scene.launch();
  await scene.until(() => scene.calls('destroy').length > 0);

  const [{ time, data }] = scene.events('killed');
  expect(data.cause).toBe('bench_failed');
  expect(scene.calls('destroy')[0].at).toBe(Date.parse(time));
});

it.each([0, 1, 8, 15, 22, 29])(
  'sends the destroy call of a container that exits %i s after a heartbeat within two minutes',
  async (seconds) => {
    const quick = { pull_ms: MINUTE + seconds * 2 * SECOND, params_ms: MINUTE, bench_ms: MINUTE };
    const scene = new Scene({ ...PACE, machines: [quick] });
    await scene.bootWorkers(1);
    await scene.pass(2 * MINUTE + seconds * SECOND);
    const exitedAt = scene.now;
    scene.market.rentals[0].setStatus(exitedAt, { actual_status: 'exited' });

    await scene.until(() => scene.calls('destroy').length > 0);
    expect(scene.calls('destroy')[0].at - exitedAt).toBeLessThanOrEqual(2 * MINUTE);
  },
);
