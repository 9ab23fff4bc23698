import { newEvent, SNAPSHOT_FORMAT } from '@drover/fleet';
import { eventually } from '../../../test/support/eventually';
import { startNats } from '../../../test/support/nats';
import { describeWith } from '../../../test/support/programs';
import {
  BEGINNING,
  Bus,
  catchUp,
  Conflict,
  FleetReplica,
  Lease,
  LogDiverged,
  EMPTY_LOG,
  Unavailable,
} from '.';
import { Cursor } from './jetstream/cursor';

describeWith('nats-server')('the bus', () => {
  let nats, bus, stopping;
  beforeEach(async () => {
    nats = await startNats();
    bus = await Bus.connect({ url: nats.url, name: 'test' });
    await bus.createStreams();
    stopping = new AbortController();
  });
  afterEach(async () => {
    jest.restoreAllMocks();
    stopping.abort();
    await bus.close();
    await nats.stop();
  });

  const reserve = (last) =>
    newEvent('drover.fleet.runner_ids_reserved', 'fleet', { actor: 'import', last });
  const append = async (...numbers) => {
    for (const n of numbers) await bus.log.append(reserve(n), Date.now(), await bus.log.head());
  };

  it('rejects an append from a writer that is behind', async () => {
    await append(1);

    await expect(bus.log.append(reserve(2), Date.now(), 0)).rejects.toThrow(Conflict);
    expect(await bus.log.head()).toBe(1);
  });

  it('reads a range of a stream by subject, across batches', async () => {
    const numbers = Array.from({ length: 2500 }, (_, n) => n);
    await Promise.all(numbers.map((n) => bus.thread.append(`thread.${n % 2 ? 'odd' : 'even'}`, n)));
    const values = async (range) => (await bus.thread.read(range)).map(({ value }) => value);

    expect(await values({})).toEqual(numbers);
    expect(await values({ after: 10, limit: 3, filter: 'thread.odd' })).toEqual([11, 13, 15]);
    expect(await values({ after: 2500 })).toEqual([]);
  });

  it('skips old events from a replica that was behind when the read began', async () => {
    await append(1, 2, 3);
    const { log } = bus;
    const open = Cursor.open.bind(Cursor);
    jest
      .spyOn(Cursor, 'open')
      .mockImplementation((access, name, start) => open(access, name, { ...start, after: 0 }));
    const checkpoint = { seq: 2, id: null };

    const state = await catchUp(log, { ...EMPTY_LOG, checkpoint });
    expect(state).toMatchObject({ checkpoint: { seq: 3 }, damage: [] });
    expect(await log.read({ after: 2, limit: 1 })).toMatchObject([{ seq: 3 }]);
    const following = log.follow(checkpoint, stopping.signal);
    expect((await following.next()).value).toMatchObject([{ seq: 3 }]);
    await following.return();
  });

  it('follows the log in order, once, through a crash of the server', async () => {
    const seen = [];
    const following = (async () => {
      for await (const events of bus.log.follow(BEGINNING, stopping.signal)) {
        seen.push(...events.map(({ data }) => data.last));
      }
    })();
    await append(1, 2);
    await nats.restart();
    await eventually(() => bus.log.head());
    await append(3, 4);

    await eventually(() => expect(seen).toEqual([1, 2, 3, 4]));
    stopping.abort();
    await following;
  });

  it.each([
    ['is shorter than the checkpoint', { seq: 3, id: 'lost' }],
    ['has another event at the checkpoint', { seq: 2, id: 'lost' }],
  ])('notices a log that %s', async (_, checkpoint) => {
    await append(1, 2);

    await expect(bus.log.follow(checkpoint, stopping.signal).next()).rejects.toThrow(LogDiverged);
    const { fleet, damage } = await catchUp(bus.log, { ...EMPTY_LOG, checkpoint });
    expect(fleet.last_runner_id).toBe(2);
    expect(damage).toEqual([expect.objectContaining({ reason: expect.stringContaining('lost') })]);
  });

  it('skips a type of event that a later release wrote', async () => {
    await bus.log.stream.append('fleet.weather.changed', { type: 'drover.weather.changed' });
    await append(5);

    expect(await catchUp(bus.log, EMPTY_LOG)).toMatchObject({
      fleet: { last_runner_id: 5 },
      damage: [],
    });
  });

  it('starts a replica from the snapshot, and keeps it up to date', async () => {
    await append(1);
    const state = await catchUp(bus.log, EMPTY_LOG);
    await bus.snapshots.save({
      ...state,
      fleet: { ...state.fleet, id: `only in format ${SNAPSHOT_FORMAT}` },
    });
    await append(2);

    const replica = await FleetReplica.open(bus);
    await append(3);

    expect(await replica.waitFor()).toMatchObject({
      id: expect.stringContaining('only'),
      last_runner_id: 3,
    });
    await replica.close();
  });

  it('unpacks a snapshot once for the whole process, until there is a newer one', async () => {
    const save = async () => bus.snapshots.save(await catchUp(bus.log, EMPTY_LOG));
    await append(1);
    await save();
    expect(await bus.snapshots.load()).toBe(await bus.snapshots.load());

    await append(2);
    await save();
    expect((await bus.snapshots.load()).checkpoint.seq).toBe(2);
  });

  it('keeps the latest snapshot alone, and does without one that is damaged', async () => {
    const snapshots = bus.snapshots.stream;
    await append(1);
    await bus.snapshots.save(EMPTY_LOG);
    await bus.snapshots.save(await catchUp(bus.log, EMPTY_LOG));
    const [part, ...rest] = await snapshots.read();
    expect(rest.map(({ subject }) => subject)).toEqual(['snapshot.latest']);

    await snapshots.append('snapshot.parts.cut', part.value.slice(0, -8));
    await snapshots.append('snapshot.latest', 'cut');

    expect(await bus.snapshots.load()).toBe(EMPTY_LOG);
  });

  it("finds a place shortly before a time, by the events' own times", async () => {
    const event = newEvent('drover.fleet.confirmed', 'fleet', { actor: 'operator' });
    for (let seq = 1; seq <= 20; seq++) await bus.log.append(event, seq * 1000, seq - 1);

    expect(await bus.log.seqBefore(17_000)).toBe(16);
    expect(await bus.log.seqBefore(15_000)).toBe(12);
    expect(await bus.log.seqBefore(1000)).toBe(0);
  });

  it('says that the controller is away', async () => {
    const sent = bus.commands.send('operator.confirm', {}, { waitMs: 0 });

    await expect(sent).rejects.toEqual(new Unavailable('The controller is not running.'));
  });

  it('passes a lease on when its holder goes quiet, and the holder knows before then', async () => {
    const acquire = (through, holder) =>
      Lease.acquire(through.leases, {
        service: 'agent',
        holder,
        signal: stopping.signal,
        onWait() {},
      });
    const doomed = await Bus.connect({ url: nats.url, name: 'doomed' });
    const first = await acquire(doomed, 'first');
    await doomed.close();

    const second = await acquire(bus, 'second');

    expect(first.isHeld).toBe(false);
    await Promise.all([first.release(), second.release()]);
  });
});

it('names the server, and not the password, when NATS cannot be reached', async () => {
  await expect(
    Bus.connect({ url: 'nats://drover:hunter22@127.0.0.1:1', name: 'test' }),
  ).rejects.toThrow(/^Cannot connect to NATS at 127\.0\.0\.1:1 (?!.*hunter22)/);
});
