import { inPackage } from '@drover/config';
import { Market, serveMarket, startWorkers } from '@drover/simulator';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { freshEnv, runDrover, startDrover, callersFor } from '../support/drover';
import { eventually } from '../support/eventually';
import { describeWith } from '../support/programs';
import { startTcpProxy } from '../support/tcp-proxy';
import { tempDir } from '../support/temp';

const SETTINGS = {
  image: 'prover:1',
  worker_mode: 'custom',
  max_dph: 5,
  monitor_interval_s: 1,
  heartbeat_timeout_s: 6,
};
const LISTINGS_PER_DEADLINE = SETTINGS.heartbeat_timeout_s;

/** The arguments of each `drover` command under a heading of docs/how-to/recover.md. */
function documented(heading: string, file: string): string[][] {
  const [, section] = readFileSync(inPackage('docs/how-to/recover.md'), 'utf8').split(
    `\n## ${heading}\n`,
  );
  return [...section.split('\n#')[0].matchAll(/^drover ([^#\n]*)/gm)].map(([, args]) =>
    args
      .trim()
      .replace(/ .*\.gz$/, ` ${file}`)
      .split(' '),
  );
}

describeWith('nats-server')('a disaster', () => {
  const stops = [];
  afterAll(async () => {
    for (const stop of stops.reverse()) await stop();
  });

  it('loses no healthy worker, with the backup alone and the old machine back', async () => {
    const market = new Market({
      speedup: 200,
      machines: Array(4).fill({ pull_ms: 0, params_ms: 0, bench_ms: 0 }),
    });
    // The workers' one address, which the operator points at whichever machine runs Drover.
    const ports = [0];
    const pointAt = ({ DROVER_LISTEN }) => (ports[0] = Number(DROVER_LISTEN.split(':')[1]));
    const [vast, address] = [await serveMarket(market), await startTcpProxy(ports)];
    stops.push(vast.close, address.stop, startWorkers(vast).stop);
    const account = { VAST_URL: vast.url, VAST_API_KEY: vast.key, DROVER_PUBLIC_URL: address.url };
    const [oldBox, newBox] = [await freshEnv(account), await freshEnv(account)];
    const file = join(tempDir('backup'), 'drover.jsonl.gz');
    const up = async (env, args?) => {
      const drover = await startDrover(env, args);
      stops.push(() => drover.stop());
      return drover;
    };
    const expectRunning = (env, ids) =>
      eventually(async () => {
        const { instances } = (await callersFor(env).operator('GET /api/fleet')).body;
        const running = instances.filter(({ state }) => state === 'running');
        expect(running.map(({ vast_id }) => vast_id).sort()).toEqual(ids);
      });

    pointAt(oldBox);
    const first = await up(oldBox);
    await first.operator('PATCH /api/agent/config', SETTINGS);
    const rent = async (...offers) => {
      for (const offer_id of offers) await first.operator('POST /api/deploy', { offer_id });
    };
    await rent(1001, 1002);
    await expectRunning(oldBox, [7001, 7002]);
    const [backup] = documented('Back up', file);
    expect(await runDrover(backup, oldBox)).toMatchObject({ code: 0 });
    await rent(1003, 1004);
    await expectRunning(oldBox, [7001, 7002, 7003, 7004]);

    await first.stop('SIGKILL');
    market.destroy(Date.now(), market.rentals[1]);

    const [restore, start, confirm] = documented('Restore', file);
    expect(await runDrover(restore, newBox)).toMatchObject({ code: 0 });
    pointAt(newBox);
    const second = await up(newBox, start);
    await expectRunning(newBox, [7001, 7003, 7004]);
    const confirmed = await runDrover([...confirm, '--yes'], newBox);
    expect(confirmed).toMatchObject({
      code: 0,
      stdout: expect.stringContaining('agree on 1 rental'),
    });
    expect(confirmed.stdout).toMatch(/7002 .*Gone[^]*7003 .*adopted[^]*7004 .*adopted/);

    const back = await up(oldBox);
    await eventually(async () => {
      const { alerts } = (await back.operator('GET /api/agent/alerts')).body;
      expect(JSON.stringify(alerts)).toMatch(/another Drover.*the wait costs \$\d.\d\d an hour/);
    });
    expect((await runDrover([...confirm, '--yes'], oldBox)).stderr).toContain('stays frozen');
    expect((await back.operator('POST /api/deploy', { offer_id: 1002 })).body.code).toBe('frozen');
    // Both list, so this many take longer than the deadline.
    const listings = market.account.callsTo('list').length + 2 * LISTINGS_PER_DEADLINE;
    await eventually(() => expect(market.account.callsTo('list').length).toBeGreaterThan(listings));

    expect(market.account.callsTo('destroy')).toEqual([]);
    await expectRunning(newBox, [7001, 7003, 7004]);
    for (const { operator } of [second, back]) {
      const { events } = (await operator('GET /api/events?limit=1000')).body;
      expect(events.filter(({ data }) => data.fault)).toEqual([]);
    }
  });
});
