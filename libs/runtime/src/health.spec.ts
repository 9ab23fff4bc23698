import { controller } from '@drover/controller';
import { withStreams } from '../../../test/support/damage';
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

  it('is not ready while the log refuses events, and records that afterwards', async () => {
    const get = await healthOf(drover.replicas.controller);
    const standby = await healthOf(await drover.run(controller));
    const limit = (max_msgs) =>
      withStreams(drover.nats.url, (streams) =>
        streams.update('FLEET', { max_msgs, discard: 'new' }),
      );
    expect(await get('/readyz')).toMatchObject({ status: 200 });
    expect(await drover.bus.log.head()).toBe(1);

    await limit(1);
    const change = { patch: { max_dph: 1 } };
    const sent = drover.bus.commands.send('operator.configure', change, { waitMs: 0 });
    await expect(sent).rejects.toThrow('no room');

    expect(await Promise.all([get('/readyz'), get('/readyz?local'), standby('/readyz')])).toEqual([
      { status: 503, text: 'NATS has no room for more (maximum messages exceeded).\n' },
      { status: 200, text: 'ok\n' },
      { status: 200, text: 'ok\n' },
    ]);
    await limit(-1);
    expect(await get('/readyz')).toMatchObject({ status: 200 });
    expect((await drover.bus.log.read()).at(-1).data.key).toMatch(/^service:unrecorded:/);
  });

  it('names the variable when its port is taken', async () => {
    await expect(healthOf(drover.replicas.controller, drover.nats.port)).rejects.toThrow(
      /DROVER_HEALTH_LISTEN cannot be used: .*EADDRINUSE/,
    );
  });
});
