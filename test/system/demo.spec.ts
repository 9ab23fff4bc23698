import { Market, serveMarket } from '@drover/simulator';
import { readdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { caller, callersFor, freshEnv, spawnDrover } from '../support/drover';
import { eventually } from '../support/eventually';
import { startModel } from '../support/model';
import { describeWith } from '../support/programs';
import { tempDir } from '../support/temp';

describeWith('nats-server')('drover demo', () => {
  const stops = [];
  afterAll(() => Promise.all(stops.map((stop) => stop())));

  it('rents, destroys a failed benchmark and runs a worker, and ignores real accounts', async () => {
    const market = new Market();
    const [vast, model] = await Promise.all([serveMarket(market), startModel()]);
    const env = await freshEnv({
      ...model.env,
      DROVER_VIEWER_TOKEN: undefined,
      VAST_URL: vast.url,
      VAST_API_KEY: vast.key,
      DROVER_WEBHOOK_URL: model.url,
      DROVER_NATS_URL: 'nats://127.0.0.1:1',
    });
    const cwd = tempDir('cwd');
    writeFileSync(join(cwd, '.env'), 'DROVER_VIEWER_TOKEN=of-production\n');
    const demo = { ...spawnDrover(['demo'], env, { cwd }), ...callersFor(env) };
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

    expect((await caller(env.DROVER_URL, 'of-production')('GET /api/fleet')).status).toBe(401);

    const { code, stdout, stderr } = await demo.stop('SIGINT');
    expect(code).toBe(0);
    expect(stdout + stderr).not.toContain(env.DROVER_ADMIN_TOKEN);
    expect([market.account.calls, model.requests, readdirSync(env.DROVER_DATA_DIR)]).toEqual([
      [],
      [],
      [],
    ]);
  });
});
