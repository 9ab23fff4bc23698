import { join } from 'node:path';
import { freshEnv, runDrover, startDrover } from '../support/drover';
import { eventually } from '../support/eventually';
import { describeWith } from '../support/programs';
import { tempDir } from '../support/temp';

describeWith('nats-server')('a restore drill', () => {
  const started = [];
  afterEach(() => Promise.all(started.splice(0).map((drover) => drover.stop())));

  async function up(env) {
    started.push(await startDrover(env));
    return started.at(-1);
  }

  const instancesOf = async ({ operator }) => (await operator('GET /api/fleet')).body.instances;
  const transitionsOf = async ({ operator }) =>
    (await operator('GET /api/agent/thread')).body.entries.filter(({ text }) =>
      text.startsWith('[State change]'),
    );

  it('brings a running fleet back in another folder, frozen, with the same thread', async () => {
    const [source, target] = [await freshEnv(), await freshEnv()];
    const file = join(tempDir('backup'), 'drover.backup');
    const live = await up(source);
    await live.operator('PATCH /api/agent/config', { mode: 'auto' });
    const { uuid } = (await live.worker('POST /register', { label: 'rig' })).body;
    await live.worker('POST /bench-done', { uuid, rate: 99 });
    await eventually(async () => expect(await transitionsOf(live)).toHaveLength(3));
    const [instances, transitions] = [await instancesOf(live), await transitionsOf(live)];

    expect(await runDrover(['backup', file], source)).toMatchObject({ code: 0 });
    expect(await runDrover(['rebuild'], source)).toMatchObject({ code: 0 });
    expect(await runDrover(['restore', file], source)).toMatchObject({
      code: 1,
      stderr: expect.stringContaining('already running'),
    });
    expect(await instancesOf(live)).toEqual(instances);

    // What a crash leaves in the folder is not taken for a running Drover.
    await live.stop('SIGKILL');
    expect(await runDrover(['backup', file], source)).toMatchObject({ code: 0 });
    expect(await runDrover(['restore', file], target)).toMatchObject({
      code: 0,
      stdout: expect.stringContaining('drover confirm'),
    });

    const drill = await up(target);
    await eventually(async () =>
      expect(JSON.stringify(await drill.operator('GET /api/agent/thread'))).toContain('[Frozen]'),
    );
    expect(await instancesOf(drill)).toEqual(instances);
    expect(await transitionsOf(drill)).toEqual(transitions);
    expect((await drill.operator('GET /api/agent/config')).body.mode).toBe('observe');
  });
});
