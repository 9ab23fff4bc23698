import { STREAMS } from '@drover/bus';
import { databaseUrl, parseConfig } from '@drover/config';
import { controller } from '@drover/controller';
import { notifier } from '@drover/notifier';
import { projector } from '@drover/projector';
import { ReadModel } from '@drover/read-model';
import { readFileSync, rmSync, writeFileSync } from 'node:fs';
import files from 'node:fs/promises';
import { join } from 'node:path';
import { allInstances } from '../../libs/read-model/src/testing/log';
import { backup, restore } from '../../apps/cli/src/commands/data';
import { withStreams } from '../support/damage';
import { eventually } from '../support/eventually';
import { describeWith } from '../support/programs';
import { startServices } from '../support/services';
import { tempDir } from '../support/temp';

describeWith('nats-server')('a log that NATS loses', () => {
  let drover;
  beforeEach(async () => {
    drover = await startServices();
    await drover.send('operator.configure', { patch: { mode: 'auto' } });
    for (let n = 0; n < 20; n++) {
      await drover.send('worker.register', { caller: { auth: 'join' }, label: `C.${n}` });
    }
  });
  afterEach(() => (jest.restoreAllMocks(), drover.stop()));

  const progress = { show() {}, note() {} };
  const dataOf = async (type) =>
    (await drover.bus.log.read()).filter((event) => event.type === type).map(({ data }) => data);
  const freezes = async () => (await dataOf('drover.fleet.frozen')).map(({ reason }) => reason);
  const streamNames = async () =>
    (await withStreams(drover.nats.url, (streams) => streams.names().next())).sort();
  const startController = async () => {
    const replica = await drover.run(controller);
    await replica.active;
    return replica;
  };

  const half = (bytes) => bytes.length >> 1;
  it.each([
    ['cut in half', (bytes) => bytes.subarray(0, half(bytes)), /events 1\d to 22 are missing/],
    ['deleted', () => null, /events 1 to 22 are missing/],
    [
      'changed in one byte',
      (bytes) => bytes.fill('X', bytes.indexOf('"C.7"'), bytes.indexOf('"C.7"') + 1),
      /events 10 to 10 are missing/,
    ],
  ])('freezes the fleet once if its file is %s behind a snapshot', async (_, damage, reason) => {
    await drover.replicas.controller.stop();
    await drover.nats.shutDown();
    const file = join(drover.nats.dataDir, 'jetstream/$G/streams/FLEET/msgs/1.blk');
    const left = damage(readFileSync(file));
    if (left) writeFileSync(file, left);
    else rmSync(file);
    await drover.nats.restart();

    const first = await startController();
    await eventually(async () => expect(await freezes()).toEqual([expect.stringMatching(reason)]));
    expect(drover.logged.map(({ msg }) => msg)).toContainEqual(expect.stringMatching(reason));
    await drover.send('operator.confirm');
    await first.stop();
    await startController();
    await drover.bus.probeController();
    expect(await freezes()).toHaveLength(1);
  });

  it('freezes a running fleet whose first events are purged', async () => {
    await withStreams(drover.nats.url, (streams) => streams.purge('FLEET', { seq: 4 }));

    await drover.bus.probeController();

    expect(await freezes()).toEqual(['events 1 to 3 are missing from the log']);
  });

  it('begins again, frozen and with the same id, until a backup replaces it', async () => {
    const [config, file] = [parseConfig(drover.env), join(tempDir(), 'backup')];
    await backup(config, file, progress);
    const [before, id] = [await drover.bus.log.read(), await drover.bus.log.fleetId()];
    const others = [
      await drover.run(controller),
      await drover.run(notifier),
      await drover.run(projector),
    ];
    const model = new ReadModel(databaseUrl(config));
    await others[1].active;
    await drover.replicas.controller.stop();
    await others[0].active;

    await drover.nats.wipe();

    await eventually(() => drover.bus.queries.ask('controller.watch', {}, { timeoutMs: 200 }));
    await expect(restore(config, file, progress)).rejects.toThrow(/Stop them all first/);
    await eventually(async () => {
      await drover.bus.probeController();
      const thread = (await drover.bus.thread.read()).map(({ value }) => value.text);
      expect(thread).toContainEqual(expect.stringContaining('lost the whole log'));
    });
    expect(await streamNames()).toEqual(Object.keys(STREAMS).sort());
    expect(await drover.bus.log.fleetId()).toBe(id);
    await eventually(async () => expect(await allInstances(model)).toEqual([]));

    for (const replica of others) await replica.stop();
    await restore(config, file, progress);
    await startController();
    await drover.run(projector);
    await eventually(async () => expect(await allInstances(model)).toHaveLength(20));

    expect((await drover.bus.log.read()).slice(0, before.length)).toEqual(before);
    expect(await streamNames()).toEqual(Object.keys(STREAMS).sort());
    expect(await freezes()).toEqual([expect.stringContaining('restored')]);
    await expect(restore(config, file, progress)).rejects.toThrow(/holds data already/);
    await model.close();
  });

  it('is preceded by alerts of low space, and is not ready once there is none', async () => {
    await drover.replicas.controller.stop();
    await withStreams(drover.nats.url, async (streams) => {
      for (const [name, { max_bytes }] of Object.entries(STREAMS)) {
        if (max_bytes) await streams.update(name, { max_bytes: 2 ** 20 });
      }
    });
    await drover.nats.restart({ storeLimit: '8MB' });
    jest.spyOn(files, 'statfs').mockResolvedValue({ bavail: 900, bsize: 2 ** 20 });
    await startController();

    await eventually(async () =>
      expect(await dataOf('drover.alert.raised')).toMatchObject([
        { key: 'service:space:disk', severity: 'warning' },
        { key: 'service:space:jetstream', severity: 'critical' },
      ]),
    );
    const fill = () =>
      drover.bus.checkpoints.append(`checkpoint.${Math.random()}`, 'x'.repeat(1e6));
    await eventually(() => expect(fill()).rejects.toThrow('no room'), { intervalMs: 0 });
    await eventually(() => expect(drover.bus.probeController()).rejects.toThrow('no room'));
  });
});
