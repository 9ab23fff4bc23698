import { controller } from '@drover/controller';
import { eventually } from '../../../test/support/eventually';
import { describeWith } from '../../../test/support/programs';
import { startServices } from '../../../test/support/services';
import { serveHealth } from './health';

describeWith('nats-server')('the health port', () => {
  let drover, ports;
  beforeEach(async () => ([drover, ports] = [await startServices(), []]));
  afterEach(async () => {
    for (const port of ports) await port.close();
    await drover.stop();
  });

  async function healthOf({ runtime }, port = 0) {
    const health = await serveHealth(runtime, { host: '127.0.0.1', port });
    ports.push(health);
    return async (path) => {
      const response = await fetch(`http://127.0.0.1:${health.port}${path}`);
      return { status: response.status, text: await response.text() };
    };
  }

  it('calls a standby ready, and shows when it has taken over', async () => {
    const standby = await drover.run(controller);
    const get = await healthOf(standby);

    expect(await get('/readyz')).toMatchObject({ status: 200 });
    const { text } = await get('/metrics');
    expect(text).toContain('drover_replica_active{component="controller"} 0');
    expect(text).toContain('process_resident_memory_bytes{component="controller"}');
    expect(text).not.toContain('drover_log_events');

    await drover.replicas.controller.stop();
    await standby.active;

    expect((await get('/metrics')).text).toMatch(/replica_active\S+ 1\n[^]*drover_log_events 1\n/);
  });

  it.each([
    ['dead', 'kill', 'restart'],
    ['frozen', 'pause', 'resume'],
  ])('is alive and not ready while NATS is %s', async (_, fault, repair) => {
    const get = await healthOf(drover.replicas.controller);

    await drover.nats[fault]();
    await eventually(async () => expect(await get('/readyz')).toMatchObject({ status: 503 }));
    expect(await get('/healthz')).toMatchObject({ status: 200 });

    await drover.nats[repair]();
    await eventually(async () => expect(await get('/readyz')).toMatchObject({ status: 200 }));
  });

  it('names the variable when its port is taken', async () => {
    await expect(healthOf(drover.replicas.controller, drover.nats.port)).rejects.toThrow(
      /DROVER_HEALTH_LISTEN cannot be used: .*EADDRINUSE/,
    );
  });
});
