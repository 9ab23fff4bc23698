import { BEGINNING, Conflict, Unavailable } from '@drover/bus';
import { SetupError } from '@drover/config';
import { capacityOf, DAY, EMPTY_FLEET, evolve, evolveInstance } from '@drover/fleet';
import fc from 'fast-check';
import { writeFileSync } from 'node:fs';
import { HOSTILE, story } from '../../../test/releases/story';
import { freePort } from '../../../test/support/ports';
import { JOIN, Scenario } from '../../fleet/src/testing/scenario';
import { ReadModel, ReadModelWriter } from '.';
import { connect } from './database/connect';
import { describeOnBoth, newSqlite } from './testing/databases';
import { allInstances, asLog, everythingIn, writeAll } from './testing/log';

const { fleet, ...told } = story();
const events = asLog(told.events);
const uuidsOf = (instances) => instances.map(({ uuid }) => uuid);
const ignore = async () => undefined;

/** Every instance, ended or not, folded without the read model. */
function instancesAfter(some) {
  const instances = new Map();
  for (const event of some.filter(({ type }) => type.startsWith('drover.instance.'))) {
    instances.set(event.subject, evolveInstance(instances.get(event.subject), event));
  }
  return [...instances.values()];
}

describeOnBoth('the read model', (create) => {
  let url, writer: ReadModelWriter, model: ReadModel;
  beforeEach(async () => {
    url = await create();
    writer = await ReadModelWriter.open(url);
    model = new ReadModel(url);
  });
  afterEach(() => Promise.all([writer.close(), model.close()]));

  it('moves what is live with a step of the clock, as the controller does', async () => {
    const drover = new Scenario();
    const [live, failed] = [drover.running(1), drover.boot(drover.rented(2), 1)];
    drover.list(drover.row(live), drover.row(failed));
    drover.lookUp(2);
    drover.stepClock(-DAY);
    drover.send('operator.drain', { uuid: live });

    await writeAll(writer, asLog(drover.events));

    const { instances, machines } = await everythingIn(model);
    expect(instances).toContainEqual(expect.objectContaining(drover.instance(live)));
    expect(instances).toContainEqual(
      expect.objectContaining({ uuid: failed, ended_at: drover.now + DAY }),
    );
    expect(new Set(machines)).toEqual(new Set(drover.fleet.machines.values()));
  });

  it("agrees with the controller's fleet", async () => {
    await writeAll(writer, events);

    const { id, frozen, attached, settings, models, notes, alerts } = fleet;
    const all = await everythingIn(model);
    expect(all.checkpoint).toEqual({ seq: events.length, id: events.at(-1).id });
    expect(all.overview).toEqual({
      id,
      frozen,
      attached,
      settings,
      models,
      runbook: fleet.runbook,
    });
    expect(all.instances).toMatchObject(instancesAfter(events));
    expect(new Set(all.machines)).toEqual(new Set(fleet.machines.values()));
    expect(all.bans).toEqual([fleet.machines.get(HOSTILE)]);
    expect(all.notes).toEqual([...notes.values()].reverse());
    expect(all.open_alerts.map(({ key }) => key).sort()).toEqual([...alerts.keys()].sort());
    expect(all.cleared_alerts[0]).toMatchObject({ key: 'service:test', acked: true });
    expect(all.actions).toEqual(fleet.actions.toReversed());
    expect(all.instructions).toEqual(fleet.instructions);
    const live = await model.instances.current();
    expect(uuidsOf(live).sort()).toEqual([...fleet.instances.keys()].sort());
    const rateHistory = await model.rateHistory(live.map(({ machine_id }) => machine_id));
    expect(capacityOf(rateHistory, live)).toEqual(capacityOf(fleet, fleet.instances.values()));
  });

  it('is the same however the log is cut into batches', async () => {
    await writeAll(writer, events);
    const whole = await everythingIn(model);

    const batch = fc.integer({ min: 1, max: 20 });
    const property = fc.asyncProperty(batch, async (size) => {
      await writer.rewind();
      await writeAll(writer, events, size);
      expect(await everythingIn(model)).toEqual(whole);
    });
    await fc.assert(property, { seed: 1, numRuns: 4, examples: [[1]] });
  });

  it('gives the instances and the settings of every past time', async () => {
    await writeAll(writer, events);
    const lessUsage = (instance) => ({ ...instance, usage: 0, usage_at: 0, history: 0, ledger: 0 });

    for (const time of new Set<number>(events.map((event) => Date.parse(event.time)))) {
      const past = events.filter((event) => Date.parse(event.time) <= time);
      const listed = instancesAfter(past).filter((one) => (one.ended_at ?? time) >= time - DAY);

      expect((await model.instances.at(time)).map(lessUsage)).toEqual(listed.map(lessUsage));
      expect(await model.settings(time)).toEqual(past.reduce(evolve, EMPTY_FLEET).settings);
    }
  });

  it('finds instances by uuid and period, each with its states', async () => {
    await writeAll(writer, events);
    const { instances } = model;

    const all = await allInstances({ instances });
    const withRental = (id) => all.findLast(({ rental }) => rental?.vast_id === id);
    const worker = withRental(1);
    expect(worker.history.map(({ state }) => state).join(' ')).toBe(
      'launching registered params_done bench_done running draining running killed',
    );
    expect(await instances.byUuid(worker.uuid)).toEqual(worker);
    expect(withRental(2 ** 53 - 1)).toMatchObject({ origin: 'adopted' });
    expect(await instances.byUuid(HOSTILE)).toBeNull();
    expect(uuidsOf(await allInstances({ instances }, { to: worker.created_at }))).toEqual([
      'imported',
      worker.uuid,
    ]);
    expect(uuidsOf(await allInstances({ instances }, { from: worker.created_at }))).not.toContain(
      'imported',
    );
    expect(await instances.lastEnded(1)).toMatchObject([{ label: 'C.8' }]);
    expect(await model.notes({ machine_id: 77 })).toMatchObject([{ note: HOSTILE }]);
    expect(await model.actions({ status: 'pending' })).toEqual([await model.action(3)]);
  });

  it('never answers from what it read before a change', async () => {
    for (const event of events) {
      await writeAll(writer, [event]);

      expect(await model.instances.current({ endedSince: 0 })).toEqual(await allInstances(model));
    }
  });

  it('takes and gives more rows than fit in a statement or a page', async () => {
    const crowd = new Scenario();
    const labels = Array.from({ length: 1100 }, (_, n) => `worker-${n}`);
    for (const label of labels) crowd.send('worker.register', { caller: JOIN, label });

    await writeAll(writer, asLog(crowd.events));

    expect((await model.instances.current()).map(({ label }) => label)).toEqual(labels);
    expect((await allInstances(model, { from: 0 })).map(({ label }) => label)).toEqual(labels);
  });

  it('refuses a batch from a writer that another has overtaken', async () => {
    await writeAll(writer, events);
    const before = await everythingIn(model);

    const stale = { from: BEGINNING, to: { seq: 5, id: 'event-5' }, events: events.slice(0, 5) };

    await expect(writer.write(stale, ignore)).rejects.toThrow(Conflict);
    expect(await everythingIn(model)).toEqual(before);
  });

  it('passes a malformed event only once it has been reported', async () => {
    const log = asLog([...told.events, { type: 'drover.note.added' }, { type: 'drover.later' }]);
    const batch = { from: await writer.resume(), to: { seq: log.length, id: 'last' }, events: log };

    const unheard = writer.write(batch, () => Promise.reject(new Unavailable('No controller.')));
    await expect(unheard).rejects.toThrow('No controller.');
    expect(await everythingIn(model)).toMatchObject({ checkpoint: BEGINNING, instances: [] });

    const reports = [];
    await writer.write(batch, async ({ key }) => reports.push(key));
    expect(reports).toEqual([`event:${events.length + 1}`]);
    expect(await allInstances(model)).toMatchObject(instancesAfter(events));
  });

  it('is as new after a rewind, and when other rules folded it', async () => {
    await writer.resume();
    const empty = await everythingIn(model);
    await writeAll(writer, events);
    await writer.rewind();
    expect(await everythingIn(model)).toEqual(empty);

    await writeAll(writer, events);
    const source = await connect(url);
    await source.query('UPDATE drover_checkpoint SET format = format + 1');
    await source.destroy();

    expect(await writer.resume()).toEqual(BEGINNING);
    expect(await everythingIn(model)).toEqual(empty);
  });

  it('has migrations that make exactly the tables of its entities', async () => {
    const source = await connect(url);
    const { upQueries } = await source.driver.createSchemaBuilder().log();
    await source.destroy();

    expect(upQueries).toEqual([]);
  });

  it('lets a reader start first, and replicas migrate together', async () => {
    const fresh = await create();
    const early = new ReadModel(fresh);
    await early.check();
    await expect(early.overview()).rejects.toThrow(Unavailable);
    const reached = early.waitFor(events.length, { waitMs: 60_000 });

    const writers = await Promise.all([1, 2, 3].map(() => ReadModelWriter.open(fresh)));
    await writeAll(writers[0], events);

    expect(await reached).toMatchObject({ seq: events.length });
    await expect(early.waitFor(events.length + 1, { waitMs: 10 })).rejects.toThrow(Unavailable);
    await Promise.all([early, ...writers].map((one) => one.close()));
  });
});

describe('a database that cannot be used', () => {
  it('is one line that holds no password', async () => {
    const port = await freePort();

    const error = await ReadModelWriter.open(`postgres://me:s3cret@127.0.0.1:${port}/db`).catch(
      (thrown) => thrown,
    );

    expect(error).toBeInstanceOf(SetupError);
    expect(error.message).toBe(
      `Cannot use the database at 127.0.0.1:${port}/db (connect ECONNREFUSED 127.0.0.1:${port}). Check DROVER_DATABASE_URL.`,
    );
  });

  it('is left to the projector if it is a ruined file', async () => {
    const url = newSqlite();
    writeFileSync(url.slice('sqlite:'.length), 'x'.repeat(5000));

    await expect(ReadModelWriter.open(url)).rejects.toThrow(/not a database.*makes it again/);
  });
});
