import { SUBJECTS } from '@drover/bus';
import { markLog, withStreams } from '../../../../test/support/damage';
import { eventually } from '../../../../test/support/eventually';
import { describeWith } from '../../../../test/support/programs';
import { startServices } from '../../../../test/support/services';
import { notifier } from '..';
import { ThreadWriter } from './writer';

describeWith('nats-server')('the thread', () => {
  let drover;
  beforeEach(async () => (drover = await startServices()));
  afterEach(() => drover.stop());

  const caller = { auth: 'join' };
  const register = (label) => drover.send('worker.register', { caller, label });
  const entries = async () => (await drover.bus.thread.read()).map(({ value }) => value);
  const labels = async () =>
    (await entries()).flatMap(({ text }) => /label="(\w+)"/.exec(text)?.[1] ?? []);
  async function expectLabels(...wanted) {
    await eventually(async () => expect(await labels()).toContain(wanted.at(-1)));
    expect(await labels()).toEqual(wanted);
  }
  const purge = (stream) => withStreams(drover.nats.url, (streams) => streams.purge(stream));

  /** With no lease and no background saving, so that a test decides each step and each crash. */
  async function bareWriter() {
    const writer = new ThreadWriter(drover.bus, { isActive: () => true } as never);
    let { seq } = await writer.resume();
    return async function tellAll() {
      for (const event of await drover.bus.log.read({ after: seq })) {
        await writer.write(event);
        seq = event.seq;
      }
    };
  }

  it('gets each transition with its real previous state, its event and its time', async () => {
    await drover.run(notifier);
    const { uuid } = await register('a');
    await drover.send('worker.bench_done', { caller, uuid, rate: 1 });
    await drover.send('operator.configure', { patch: { max_dph: 2 } });

    await eventually(async () => expect(await entries()).toHaveLength(4));

    const thread = await entries();
    expect(thread.map(({ text }) => text.replace(/ (\(|label=).*/, ''))).toEqual([
      `[State change] uuid=${uuid}: → registered`,
      `[State change] uuid=${uuid}: registered → params_done`,
      `[State change] uuid=${uuid}: params_done → killed`,
      '[Config change] max_dph: 0 → 2',
    ]);
    const { seq, id, type, subject, time } = (await drover.bus.log.read({ uuid })).at(-1);
    expect(thread[2]).toMatchObject({ role: 'system', time, event: { seq, id, type, subject } });
  });

  it('is exact when its writer dies after every entry, before any checkpoint is saved', async () => {
    for (const label of ['a', 'b', 'c']) {
      await register(label);
      await (
        await bareWriter()
      )();
    }

    expect(await drover.bus.checkpoints.read()).toEqual([]);
    await expectLabels('a', 'b', 'c');
  });

  it('cannot be written by a paused replica that wakes', async () => {
    const paused = await bareWriter();
    await register('a');
    await paused();
    await register('b');
    await drover.run(notifier);
    await expectLabels('a', 'b');

    await expect(paused()).rejects.toThrow(/wrong last sequence/);

    await expectLabels('a', 'b');
  });

  it("is not disturbed by the agent's entries", async () => {
    await drover.run(notifier);
    await register('a');
    await expectLabels('a');
    await drover.bus.thread.append(SUBJECTS.thread('agent'), { role: 'agent', text: 'Noted.' });
    await register('b');

    await expectLabels('a', 'b');
  });

  it.each(['running', 'stopped'])('is not rewritten if it expires with us %s', async (how) => {
    const first = await drover.run(notifier);
    await register('a');
    await expectLabels('a');
    if (how === 'stopped') await first.stop();

    await purge('THREAD');
    await register('b');
    if (how === 'stopped') await drover.run(notifier);

    await expectLabels('b');
  });

  it('stays exact when NATS is killed in mid-stream', async () => {
    await drover.run(notifier);
    const wanted = Array.from({ length: 60 }, (_, n) => `w${n}`);
    for (const label of wanted) {
      await register(label);
      if (label === 'w30') await drover.nats.restart();
    }

    await expectLabels(...wanted);
  });

  it('repeats nothing and misses nothing when the log loses its tail and regrows', async () => {
    const first = await drover.run(notifier);
    await register('kept');
    const loseTail = markLog(drover.nats);
    await register('lost1');
    await register('lost2');
    await expectLabels('kept', 'lost1', 'lost2');
    await first.stop();

    await loseTail();
    for (const label of ['new1', 'new2', 'new3']) await register(label);
    await drover.run(notifier);

    await expectLabels('kept', 'lost1', 'lost2', 'new1', 'new2', 'new3');
    expect((await entries()).map(({ text }) => text)).toContainEqual(
      expect.stringMatching(/^\[Frozen\].*lost its latest events/),
    );
  });

  it('tells of a malformed event by freezing the fleet, and goes on', async () => {
    await drover.run(notifier);
    await drover.bus.log.stream.append('fleet.machine.7.banned', {
      type: 'drover.machine.banned',
      data: { machine_id: 7 },
    });
    await register('a');

    await expectLabels('a');
    await eventually(async () =>
      expect(JSON.stringify(await entries())).toMatch(/\[Frozen\][^"]*event 2 cannot be read/),
    );
  });
});
