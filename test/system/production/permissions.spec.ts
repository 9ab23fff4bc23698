import { Bus, EMPTY_LOG, STREAMS } from '@drover/bus';
import { newEvent } from '@drover/fleet';
import { SERVICE_NAMES } from '@drover/runtime';
import { connect } from 'nats';
import { randomBytes } from 'node:crypto';
import { connectionOptions } from '../../../libs/bus/src/connection';
import { describeWith } from '../../support/programs';
import { startProductionNats } from '../../support/production/nats';
import { newSecrets } from '../../support/production/programs';

const USERS = [...SERVICE_NAMES, 'subscriber'];

describeWith('nats-server')('the users in infra/nats', () => {
  let nats, controller;
  const opened = [];
  const keep = (closable) => (opened.push(closable), closable);
  const busOf = async (name) => keep(await Bus.connect({ url: nats.urlOf(name), name }));

  beforeAll(async () => {
    nats = await startProductionNats((await newSecrets()).values);
    controller = await busOf('controller');
    await controller.createStreams();
  });
  afterAll(async () => {
    await Promise.all(opened.map((one) => one.close()));
    await nats.stop();
  });

  /** The server logs a refusal before it answers the flush. */
  async function whoMay(action, subject) {
    const before = nats.violations().length;
    for (const user of USERS) {
      const connection = await connect(connectionOptions(nats.urlOf(user), user));
      connection[action](subject);
      await connection.flush();
      await connection.flush();
      await connection.close();
    }
    const refused = nats.violations().slice(before);
    return USERS.filter((user) => !refused.includes(`${user} ${subject}`));
  }

  it.each([
    ['fleet.settings.changed', ['controller']],
    ['cmd.operator.configure', ['gateway']],
    ['cmd.worker.register', ['gateway']],
    ['cmd.agent.launch', ['agent']],
    ['cmd.market.listing', ['provisioner']],
    ['cmd.dispatcher.strike', ['dispatcher']],
    ['query.dispatcher.result', ['gateway']],
    ['cmd.controller.sweep', []],
    ['cmd.service.probe', SERVICE_NAMES],
    ['thread.notifier', ['notifier']],
    ['thread.agent', ['agent']],
    ['demand.curio', ['demand']],
    ['demand.push', ['gateway']],
    ['market.listing', ['provisioner']],
    ['lease.controller', ['controller']],
    ['checkpoint.notifier.thread', ['notifier']],
    ['logs.service.agent', ['agent']],
    ['snapshot.latest', ['controller']],
    ['$JS.API.STREAM.CREATE.OTHER', ['controller']],
    ['$JS.API.STREAM.MSG.GET.LOGS', ['agent', 'gateway']],
    ['$JS.API.STREAM.DELETE.FLEET', []],
    ['$JS.API.STREAM.PURGE.FLEET', []],
    ['$JS.API.STREAM.PURGE.LOGS', ['gateway']],
    ['$JS.API.STREAM.UPDATE.FLEET', []],
    ['$JS.API.STREAM.MSG.DELETE.FLEET', []],
    ['_INBOX.gateway.reply', []],
  ])('let %s be published by %j alone', async (subject, users) => {
    expect(await whoMay('publish', subject)).toEqual(users);
  });

  it.each([
    ['cmd.>', ['controller']],
    ['query.provisioner.quote', ['provisioner']],
    ['query.dispatcher.next', ['dispatcher']],
    ['_INBOX.gateway.>', ['gateway']],
    ['>', []],
  ])('let %s be heard by %j alone', async (subject, users) => {
    expect(await whoMay('subscribe', subject)).toEqual(users);
  });

  it('admit nobody without a password', async () => {
    await expect(connect({ servers: nats.addresses })).rejects.toThrow(/Authorization/);
  });

  it('let a subscriber read the events, and no other stream', async () => {
    const reserved = newEvent('drover.fleet.runner_ids_reserved', 'fleet', {
      actor: 'import',
      last: 7,
    });
    const event = await controller.log.append(reserved, Date.now(), await controller.log.head());
    const { log, thread } = await busOf('subscriber');

    expect(await log.read({ after: event.seq - 1 })).toEqual([event]);
    await expect(thread.read()).rejects.toThrow(/Permissions Violation/);
  });

  it('have a refused append say which subject it was', async () => {
    const { thread } = await busOf('projector');

    await expect(thread.append('thread.agent', {})).rejects.toThrow('may not publish thread.agent');
  });

  it('let those who fold the fleet load a snapshot of many parts, which replaced another', async () => {
    const damage = [{ key: 'bulk', reason: randomBytes(8 * 2 ** 20).toString('base64') }];
    const before = nats.violations();
    await controller.snapshots.save(EMPTY_LOG);
    await controller.snapshots.save({ ...EMPTY_LOG, damage, checkpoint: { seq: 9, id: 'a' } });

    for (const user of ['controller', 'provisioner', 'dispatcher', 'demand', 'agent', 'gateway']) {
      expect((await (await busOf(user)).snapshots.load()).checkpoint.seq).toBe(9);
    }
    expect(nats.violations()).toEqual(before);
  });

  it('let the controller ask how much room JetStream has', async () => {
    const before = nats.violations();

    expect(await controller.hasSpaceFor(15 * 2 ** 30)).toBe(true);
    expect(await controller.hasSpaceFor(17 * 2 ** 30)).toBe(false);
    expect(nats.violations()).toEqual(before);
  });

  it('let the admin remove a stream', async () => {
    const admin = keep(await connect(connectionOptions(nats.urlOf('admin'), 'cli')));
    const { streams } = await admin.jetstreamManager();

    expect(await streams.delete(Object.keys(STREAMS)[0])).toBe(true);
  });
});
