import { Market, serveMarket } from '@drover/simulator';
import { readdirSync } from 'node:fs';
import { freshEnv, startDrover } from './support/drover';
import { eventually } from './support/eventually';
import { startModel } from './support/model';
import { describeWith } from './support/programs';

describeWith('nats-server')('drover demo', () => {
  const stops = [];
  afterAll(() => Promise.all(stops.map((stop) => stop())));

  it('rents, destroys a failed benchmark and runs a worker, and ignores real accounts', async () => {
    const account = new Market();
    const [vast, model] = await Promise.all([serveMarket(account), startModel()]);
    const env = await freshEnv({
      ...model.env,
      VAST_URL: vast.url,
      VAST_API_KEY: vast.key,
      DROVER_WEBHOOK_URL: model.url,
      DROVER_NATS_URL: 'nats://127.0.0.1:1',
    });
    const demo = await startDrover(env, ['demo']);
    stops.push(vast.close, model.stop, demo.stop);

    await demo.printed(/simulated/);
    await demo.printed(/\[agent\]/);
    const [, failed] = await demo.printed(/uuid=(\S+): params_done → killed \(bench_rate/);
    await demo.printed(new RegExp(`\\[Destroyed\\] uuid=${failed}`));
    await demo.printed(/bench_done → running/);
    await eventually(async () =>
      expect((await demo.operator('GET /api/fleet')).body.instances).toContainEqual(
        expect.objectContaining({ uuid: failed, kill_cause: 'bench_failed', destroyed: true }),
      ),
    );

    expect((await demo.stop('SIGINT')).code).toBe(0);
    expect([account.desk.calls, model.requests, readdirSync(env.DROVER_DATA_DIR)]).toEqual([
      [],
      [],
      [],
    ]);
  });
});
