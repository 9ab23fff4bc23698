import { randomBytes } from 'node:crypto';
import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { JOIN, startGateway } from '../../../apps/gateway/src/testing/gateway';
import { spawnDrover } from '../../support/drover';
import { eventually } from '../../support/eventually';
import { grpcClient, porep, STATUS } from '../../support/grpc';
import { freePort } from '../../support/ports';
import { describeWith } from '../../support/programs';
import { tempDir } from '../../support/temp';
import { jobWorker } from './job-worker';

describeWith('nats-server')('a standby dispatcher', () => {
  const stops = [];
  afterAll(async () => {
    for (const stop of stops.reverse()) await stop();
  });

  async function startReplica(DROVER_NATS_URL, ready) {
    const [DROVER_PROOF_LISTEN, DROVER_DATA_DIR] = [`127.0.0.1:${await freePort()}`, tempDir()];
    const env = { DROVER_NATS_URL, DROVER_PROOF_LISTEN, DROVER_DATA_DIR };
    const replica = spawnDrover(['serve', 'dispatcher'], env);
    const curio = grpcClient(DROVER_PROOF_LISTEN);
    stops.push(() => replica.stop('SIGKILL'), curio.close);
    await replica.printed(ready);
    return { ...replica, curio, spool: join(DROVER_DATA_DIR, 'spool') };
  }

  it("passes Curio's calls on, and fails none of them when it takes over under load", async () => {
    const drover = await startGateway();
    stops.push(drover.stop);
    const active = await startReplica(drover.nats.url, /has started/);
    const standby = await startReplica(drover.nats.url, /stand/);
    const worker = await jobWorker(drover.workersUrl, JOIN, 'worker');

    const jobs = Array.from({ length: 16 }, (_, sector) => porep(sector, randomBytes(500_000)));
    const viaStandby = jobs.slice(4).map((job) => standby.curio.proveUntilRight(job));
    await worker.answer(await worker.take());
    await Promise.race(viaStandby);
    const direct = jobs.slice(0, 4).map(async (job) => {
      await expect(active.curio.prove(job)).rejects.toMatchObject({ code: STATUS.UNAVAILABLE });
      return standby.curio.proveUntilRight(job);
    });
    const held = [await worker.take(), await worker.take()];
    await eventually(async () =>
      expect((await drover.admin.jobs()).counts).toMatchObject({ waiting: 13, proving: 2 }),
    );

    await active.stop('SIGKILL');
    expect(readdirSync(active.spool)).toEqual([]);
    for (const job of held) await worker.answer(job);
    for (let left = 15; left > 0; left--) await worker.answer(await worker.take());
    expect(await Promise.all([...viaStandby, ...direct])).toEqual(jobs.map(() => 1));
  });
});
