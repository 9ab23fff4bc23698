import { Bus, SUBJECTS } from '@drover/bus';
import { databaseUrl, parseConfig } from '@drover/config';
import { controller } from '@drover/controller';
import { notifier } from '@drover/notifier';
import { projector } from '@drover/projector';
import { ReadModel } from '@drover/read-model';
import { runService } from '@drover/runtime';
import { readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { gunzipSync } from 'node:zlib';
import { allInstances, everythingIn } from '../../../../libs/read-model/src/testing/log';
import { openDataFolder, withBus } from '../../../../libs/runtime/src/local/data-folder';
import { withStreams } from '../../../../test/support/damage';
import { eventually } from '../../../../test/support/eventually';
import { startNats } from '../../../../test/support/nats';
import { describeWith } from '../../../../test/support/programs';
import { SECRETS, startServices } from '../../../../test/support/services';
import { tempDir } from '../../../../test/support/temp';
import { backup, rebuild, restore } from './data';

const expectEntries = (bus, count) =>
  eventually(async () => expect(await bus.thread.read()).toHaveLength(count));

describeWith('nats-server')('the data commands', () => {
  let drover, source, file, notes, progress, cleanUps;
  beforeEach(async () => {
    drover = await startServices([notifier]);
    source = parseConfig(drover.env);
    file = join(tempDir('backup'), 'drover.backup');
    [notes, cleanUps] = [[], [() => drover.stop()]];
    progress = { show: () => undefined, note: (text) => notes.push(text) };
    await drover.send('operator.configure', { patch: { mode: 'auto' } });
    for (const label of ['a', 'b', 'c']) await register(label);
    await expectEntries(drover.bus, 4);
  });
  afterEach(async () => {
    for (const cleanUp of cleanUps.reverse()) await cleanUp();
  });

  const register = (label) => drover.send('worker.register', { caller: { auth: 'join' }, label });
  const onStreams = (work) => withStreams(drover.nats.url, work);

  async function emptyNats() {
    const nats = await startNats();
    const bus = await Bus.connect({ url: nats.url, name: 'test' });
    const config = parseConfig({ ...drover.env, DROVER_NATS_URL: nats.url });
    cleanUps.push(nats.stop, () => bus.close());
    async function run(service) {
      const replica = await runService(service, { config, logSink: () => undefined });
      cleanUps.push(replica.stop);
      return replica.active;
    }
    return { bus, config, run };
  }

  function readModel() {
    const model = new ReadModel(databaseUrl(source));
    cleanUps.push(() => model.close());
    return model;
  }

  it('restore a running fleet frozen and in observe, and its thread is not written again', async () => {
    await drover.bus.runs.append(SUBJECTS.run('one'), { id: 'one' });
    await backup(source, file, progress);
    const { bus, config, run } = await emptyNats();

    await restore(config, file, progress);

    const restored = await bus.log.read();
    expect(restored.slice(0, -2)).toEqual(await drover.bus.log.read());
    expect(restored.slice(-2)).toMatchObject([
      { type: 'drover.settings.changed', data: { changes: { mode: 'observe' } } },
      { type: 'drover.fleet.frozen' },
    ]);
    expect(await bus.runs.read()).toEqual(await drover.bus.runs.read());
    await run(controller);
    await run(notifier);
    await expectEntries(bus, 7);
    const thread = await bus.thread.read();
    expect(thread.slice(0, 4)).toEqual(await drover.bus.thread.read());
    expect(thread.slice(4).map(({ value }) => value.text)).toEqual([
      '[Config change] mode: auto → observe (by the controller)',
      expect.stringMatching(/^\[Frozen\].*restored from a backup/),
      expect.stringMatching(/^\[Alert\].*drover confirm/),
    ]);
    const launch = await bus.commands.send('operator.launch', { offer_id: 1, key: 'k' });
    expect(launch.refusal.code).toBe('frozen');
  });

  it('keep sequence numbers across a gap, and the place in a thread that has expired', async () => {
    const saved = () => drover.bus.checkpoints.last(SUBJECTS.checkpoint('notifier', 'thread'));
    await eventually(async () => expect((await saved()).value.value.seq).toBe(5));
    await onStreams((streams) => streams.purge('THREAD'));
    await onStreams((streams) => streams.deleteMessage('FLEET', 3));
    await backup(source, file, progress);
    const { bus, config, run } = await emptyNats();

    await restore(config, file, progress);

    expect((await bus.log.read()).map(({ seq }) => seq)).toEqual([1, 2, 4, 5, 6, 7]);
    await run(controller);
    await run(notifier);
    const [first] = await eventually(async () => {
      expect(await bus.thread.head()).toBeGreaterThan(0);
      return bus.thread.read();
    });
    expect(first.value.event.seq).toBe(6);
  });

  it('keep secrets out of a backup, and replace no file but a backup', async () => {
    await backup(source, file, progress);
    await backup(source, file, progress);
    const text = String(gunzipSync(readFileSync(file)));
    for (const secret of [...Object.values(SECRETS), new URL(drover.nats.url).password]) {
      expect(text).not.toContain(secret);
    }

    writeFileSync(file, 'my notes');
    await expect(backup(source, file, progress)).rejects.toThrow(/is not a backup/);
    expect(readFileSync(file, 'utf8')).toBe('my notes');
  });

  it('replace a backup only with one that holds each of its events', async () => {
    await backup(source, file, progress);
    const older = `${file}.older`;
    writeFileSync(older, readFileSync(file));
    await register('d');
    await backup(source, file, progress);
    const saved = readFileSync(file);
    const expectRefusal = async (config) => {
      await expect(backup(config, file, progress)).rejects.toThrow(/events that this log does not/);
      expect(readFileSync(file)).toEqual(saved);
    };

    const twin = await emptyNats();
    await twin.run(controller);
    await eventually(async () => expect(await twin.bus.log.head()).toBe(1));
    await expectRefusal(twin.config);

    const restored = await emptyNats();
    await restore(restored.config, older, progress);
    expect(await restored.bus.log.head()).toBeGreaterThan(await drover.bus.log.head());
    await expectRefusal(restored.config);
    await backup(restored.config, older, progress);

    await onStreams((streams) => streams.deleteMessage('FLEET', 3));
    await expectRefusal(source);
    expect(readdirSync(dirname(file))).toHaveLength(2);
  });

  it('write nothing from a damaged file, and nothing over data', async () => {
    await backup(source, file, progress);
    const before = await drover.bus.log.read();
    await expect(restore(source, file, progress)).rejects.toThrow(/holds data already/);
    expect(await drover.bus.log.read()).toEqual(before);

    const { config } = await emptyNats();
    writeFileSync(file, readFileSync(file).subarray(0, -20));
    await expect(restore(config, file, progress)).rejects.toThrow(/damaged/);
    await expect(backup(config, `${file}.2`, progress)).rejects.toThrow(/no log here/);
    expect(await withStreams(config.DROVER_NATS_URL, (all) => all.names().next())).toEqual([]);
  });

  it('let nothing use an interrupted restore, except another restore', async () => {
    await backup(source, file, progress);
    const { bus, config, run } = await emptyNats();
    const interrupting = (stage) => {
      if (stage === 'Restoring') throw new Error('interrupted');
    };
    await expect(restore(config, file, { ...progress, show: interrupting })).rejects.toThrow(
      'interrupted',
    );
    expect(await bus.log.head()).toBeGreaterThan(0);

    await expect(run(controller)).rejects.toThrow(/Run `drover restore` again/);
    await expect(backup(config, `${file}.2`, progress)).rejects.toThrow(/part of a backup/);
    await expect(rebuild(config, progress)).rejects.toThrow(/part of a backup/);

    await restore(config, file, progress);
    expect((await bus.log.read()).slice(0, -2)).toEqual(await drover.bus.log.read());
    await run(controller);
  });

  it('do not restore under a running service', async () => {
    await backup(source, file, progress);
    await drover.replicas.controller.stop();
    await eventually(async () => expect(await drover.bus.checkpoints.read()).toHaveLength(1));
    await drover.replicas.notifier.stop();
    await (
      await drover.run({ name: 'agent', start: async () => ({ close: async () => 0 }) })
    ).active;
    for (const name of ['FLEET', 'THREAD', 'CHECKPOINTS'])
      await onStreams((all) => all.delete(name));

    await expect(restore(source, file, progress)).rejects.toThrow(/Stop them all first/);
  });

  it("work on a data folder, give it the fleet's id, and are waited for by a Drover that starts", async () => {
    await backup(source, file, progress);
    const folder = parseConfig({ DROVER_DATA_DIR: tempDir('data') });

    await restore(folder, file, progress);

    let opening;
    const [created] = await withBus(folder, async (bus) => {
      await new Promise((told) => (opening = openDataFolder(folder, told)));
      return bus.log.read();
    });
    const running = await opening;
    cleanUps.push(running.close);
    expect(running.config.DROVER_FLEET_ID).toBe(created.data.fleet_id);
  });

  it('rebuild the same read model beside a running projector', async () => {
    await drover.run(projector);
    const model = readModel();
    await model.waitFor(await drover.bus.log.head(), { waitMs: 60_000 });
    const before = await everythingIn(model);

    await rebuild(source, progress);

    expect(await everythingIn(model)).toEqual(before);
    await register('d');
    await model.waitFor(await drover.bus.log.head(), { waitMs: 60_000 });
    expect(await allInstances(model)).toHaveLength(4);
  });

  it.each(['running', 'stopped'])(
    'report a gap and freeze, with the controller %s',
    async (how) => {
      if (how === 'stopped') await drover.replicas.controller.stop();
      await onStreams((streams) => streams.deleteMessage('FLEET', 3));

      await rebuild(source, progress);

      expect(notes).toEqual([expect.stringContaining('events 3 to 3 are missing')]);
      expect(await allInstances(readModel())).toMatchObject([{ label: 'b' }, { label: 'c' }]);
      expect(await drover.bus.log.stream.last('fleet.fleet.frozen')).toMatchObject({
        value: { data: { key: 'gap:3-3' } },
      });
    },
  );
});
