import { databaseUrl, parseConfig, SetupError } from '@drover/config';
import { ReadModel } from '@drover/read-model';
import { rmSync } from 'node:fs';
import { allInstances, everythingIn } from '../../../libs/read-model/src/testing/log';
import { markLog, withStreams } from '../../../test/support/damage';
import { eventually } from '../../../test/support/eventually';
import { freePort } from '../../../test/support/ports';
import { query, startPostgres } from '../../../test/support/postgres';
import { describeWith } from '../../../test/support/programs';
import { startServices } from '../../../test/support/services';
import { projector } from '.';

let drover, model: ReadModel, url: string;

async function start(env = {}) {
  drover = await startServices([projector], env);
  url = databaseUrl(parseConfig(drover.env));
  model = new ReadModel(url);
}

async function stop() {
  await model.close();
  await drover.stop();
}

const register = (label) => drover.send('worker.register', { caller: { auth: 'join' }, label });
const caughtUp = async () => model.waitFor(await drover.bus.log.head(), { waitMs: 60_000 });
const labels = () => caughtUp().then(async () => (await allInstances(model)).map((i) => i.label));
const alerts = async () => (await model.openAlerts()).map(({ message }) => message);

async function deleteReadModel() {
  await drover.replicas.projector.stop();
  await model.close();
  rmSync(url.slice('sqlite:'.length));
}

const expectFrozen = (reason) =>
  eventually(async () => {
    expect(await model.overview()).toMatchObject({
      frozen: expect.stringMatching(reason),
      settings: { mode: 'observe' },
    });
    expect(await alerts()).toContainEqual(expect.stringMatching(reason));
  });

describeWith('nats-server')('the projector', () => {
  beforeEach(() => start());
  afterEach(stop);

  it('makes a deleted read model again, the same', async () => {
    await register('a');
    await drover.send('operator.configure', { patch: { max_dph: 3 } });
    await caughtUp();
    const before = await everythingIn(model);

    await deleteReadModel();
    await drover.run(projector);
    await caughtUp();

    expect(before.instances).toMatchObject([{ label: 'a', state: 'registered' }]);
    expect(await everythingIn(model)).toEqual(before);
  });

  it('measures its lag', async () => {
    await register('a');

    await eventually(async () =>
      expect(await drover.replicas.projector.runtime.metrics.metrics()).toContain(
        'drover_consumer_lag_events{consumer="projector"} 0',
      ),
    );
  });

  it('freezes the fleet and starts over when the log is shorter than its checkpoint', async () => {
    await drover.send('operator.configure', { patch: { mode: 'auto' } });
    await register('kept');
    const loseTail = markLog(drover.nats);
    for (const label of ['lost1', 'lost2', 'lost3']) await register(label);
    expect(await labels()).toHaveLength(4);

    await loseTail();

    await expectFrozen(/lost its latest events/);
    expect(await labels()).toEqual(['kept']);
  });

  it('freezes the fleet over a gap that the controller has never seen', async () => {
    await drover.send('operator.configure', { patch: { mode: 'auto' } });
    const { uuid } = await register('lost');
    await register('kept');
    const [{ seq }] = await drover.bus.log.read({ uuid });

    await deleteReadModel();
    await withStreams(drover.nats.url, (streams) => streams.deleteMessage('FLEET', seq));
    await drover.run(projector);

    await expectFrozen(`events ${seq} to ${seq} are missing`);
    expect(await labels()).toEqual(['kept']);
  });

  it('freezes the fleet over a malformed event, and passes one of a later release', async () => {
    const { stream } = drover.bus.log;
    await stream.append('fleet.later.added', { type: 'drover.later.added' });
    const seq = await stream.append('fleet.note.added', { type: 'drover.note.added' });

    await expectFrozen(`event ${seq} cannot be read`);
    await register('a');
    expect(await labels()).toEqual(['a']);
  });

  it('does not start without its database', async () => {
    const DROVER_DATABASE_URL = `postgres://127.0.0.1:${await freePort()}/drover`;

    await expect(drover.run(projector, { DROVER_DATABASE_URL })).rejects.toThrow(SetupError);
  });
});

describeWith('nats-server', 'postgres')('the projector on PostgreSQL', () => {
  let postgres;
  beforeAll(async () => (postgres = await startPostgres()));
  afterAll(() => postgres.stop());
  beforeEach(async () => start({ DROVER_DATABASE_URL: await postgres.createDatabase() }));
  afterEach(stop);

  it('raises an alert while the database is away, and catches up when it returns', async () => {
    await register('before');
    await caughtUp();

    await postgres.kill();
    await register('during');
    await expect(model.overview()).rejects.toThrow(/read model cannot be read/);
    await eventually(async () =>
      expect(JSON.stringify(await drover.bus.log.read())).toContain('The projector is stuck'),
    );
    await postgres.restart();

    expect(await labels()).toEqual(['before', 'during']);
    await eventually(async () => expect(await alerts()).toEqual([]));
  });

  it('refills a database that comes back empty, with no event to prompt it', async () => {
    await register('a');
    await caughtUp();

    await query(url, 'DROP SCHEMA public CASCADE; CREATE SCHEMA public');

    expect(await labels()).toEqual(['a']);
  });
});
