import { newEvent, HOUR } from '@drover/fleet';
import { eventually } from '../../../test/support/eventually';
import { describeWith } from '../../../test/support/programs';
import { startServices } from '../../../test/support/services';
import { controller } from '.';

describeWith('nats-server')('the controller', () => {
  let drover;
  beforeEach(async () => (drover = await startServices()));
  afterEach(() => (jest.restoreAllMocks(), drover.stop()));

  const caller = { auth: 'join' };
  const register = (label) => drover.send('worker.register', { caller, label });
  const types = async () => (await drover.bus.log.read()).map(({ type }) => type);

  it('has stored a CloudEvent by the time that it answers', async () => {
    const { uuid } = await register('C.1');

    expect(await drover.bus.log.stream.last(`fleet.instance.${uuid}.registered`)).toMatchObject({
      value: {
        specversion: '1.0',
        type: 'drover.instance.registered',
        subject: uuid,
        data: { actor: 'worker', from: null, to: 'registered' },
      },
    });
  });

  it('names the field of a bad command, and records nothing', async () => {
    const { uuid } = await register('C.1');
    const before = await types();

    const outcome = await drover.bus.commands.send('worker.bench_done', { caller, uuid, rate: -1 });

    expect(outcome.refusal).toEqual({ code: 'invalid', message: expect.stringMatching(/^rate: /) });
    expect(await types()).toEqual(before);
  });

  it('gives concurrent workers distinct runner ids, and a repeated one the same', async () => {
    const labels = Array.from({ length: 40 }, (_, n) => `worker-${n % 20}`);

    const identities = await Promise.all(labels.map(register));

    expect(new Set(identities.map(({ runner_id }) => runner_id)).size).toBe(20);
    expect(identities.slice(20)).toEqual(identities.slice(0, 20));
  });

  it('counts commands by outcome, appends, and the events in the log', async () => {
    await register('C.1');
    await drover.bus.commands.send('worker.running', { caller, uuid: 'nobody' });

    const text = await drover.replicas.controller.runtime.metrics.metrics();

    expect(text).toContain('drover_commands_total{command="worker.register",outcome="ok"} 1');
    expect(text).toContain('drover_commands_total{command="worker.running",outcome="refused"} 1');
    expect(text).toContain('drover_append_seconds_count 2');
    expect(text).toContain('drover_log_events 2');
  });

  it('decides again when a rival has written first', async () => {
    const { log } = drover.bus;
    const reserved = newEvent('drover.fleet.runner_ids_reserved', 'fleet', {
      actor: 'import',
      last: 41,
    });
    await log.append(reserved, Date.now(), await log.head());

    expect(await register('C.1')).toMatchObject({ runner_id: 42 });
  });

  it('hands over to a standby, which knows the same fleet', async () => {
    const identity = await register('C.1');
    const standby = await drover.run(controller);

    await drover.replicas.controller.stop();
    await standby.active;

    expect(await register('C.1')).toEqual(identity);
    expect(await register('C.2')).toMatchObject({ runner_id: 2 });
  });

  it('keeps to real time through steps of its clock, and a takeover by one that is behind', async () => {
    const trueNow = Date.now;
    let error = 0;
    jest.spyOn(Date, 'now').mockImplementation(() => trueNow() + error);
    const eventsOf = async (name) =>
      (await drover.bus.log.read()).filter(({ type }) => type.endsWith(name));
    const listen = () => drover.send('worker.listening');
    const { uuid } = await register('booting');

    for (error of [3 * HOUR, -3 * HOUR]) {
      await listen();
      await drover.send('controller.sweep');
    }
    await drover.replicas.controller.stop();
    error = -6 * HOUR;
    await (
      await drover.run(controller)
    ).active;

    const steps = await eventsOf('.clock_stepped');
    expect(steps.map(({ data }) => Math.round(data.by_ms / HOUR))).toEqual([3, -6, -3]);
    expect(await eventsOf('.killed')).toEqual([]);
    await drover.send('operator.configure', { patch: { params_timeout_s: 1 } });
    await eventually(async () => {
      await listen();
      expect(await eventsOf('.killed')).toMatchObject([
        { subject: uuid, data: { cause: 'timeout' } },
      ]);
    });
  });

  it('carries on after NATS is killed', async () => {
    const identity = await register('C.1');

    await drover.nats.restart();

    expect(await register('C.2')).toMatchObject({ runner_id: 2 });
    expect(await register('C.1')).toEqual(identity);
  });

  it('freezes the fleet over an event that it cannot read, and not again once confirmed', async () => {
    await drover.bus.log.stream.append('fleet.settings.changed', {
      type: 'drover.settings.changed',
    });
    await register('C.1');
    await eventually(async () => expect(await types()).toContain('drover.alert.raised'));
    await drover.send('operator.confirm');

    await drover.replicas.controller.stop();
    await (
      await drover.run(controller)
    ).active;
    await register('C.2');

    expect((await types()).filter((type) => type === 'drover.fleet.frozen')).toHaveLength(1);
  });
});
