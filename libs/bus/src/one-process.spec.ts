import { newEvent } from '@drover/fleet';
import { firstValueFrom } from 'rxjs';
import { eventually } from '../../../test/support/eventually';
import { startNats } from '../../../test/support/nats';
import { describeWith } from '../../../test/support/programs';
import { Bus, FleetReplica, Lease } from '.';

describeWith('nats-server')('services in one process', () => {
  let nats, bus, first, second;
  beforeEach(async () => {
    nats = await startNats();
    bus = await Bus.connect({ url: nats.url, name: 'up' });
    await bus.createStreams();
    [first, second] = ['first', 'second'].map((name) => bus.lend(name, () => {}));
  });
  afterEach(async () => {
    jest.restoreAllMocks();
    await bus.close();
    await nats.stop();
  });

  const reserve = async (last) => {
    const event = newEvent('drover.fleet.runner_ids_reserved', 'fleet', { actor: 'import', last });
    await bus.log.append(event, Date.now(), await bus.log.head());
  };
  const ask = ({ access }) => access.requester.request('cmd.a.b', 21, { timeoutMs: 200 });
  const double = ({ access }) =>
    access.requester.serve('cmd.>', 'queue', (request) =>
      request.respond(Buffer.from(String(2 * Number(String(Buffer.from(request.data)))))),
    );

  it('read a stream for the first time after an outage', async () => {
    await reserve(1);
    await nats.restart();
    await eventually(() => bus.log.head());
    expect(await first.log.read()).toHaveLength(1);
  });

  it('fold the log once, until the last of them has stopped', async () => {
    const [one, other] = await Promise.all([FleetReplica.open(first), FleetReplica.open(second)]);
    expect(one).toBe(other);
    expect((await bus.log.stream.info()).state.consumer_count).toBeLessThanOrEqual(1);

    await one.close();
    await first.close();
    await reserve(1);
    expect((await other.waitFor()).last_runner_id).toBe(1);

    await other.close();
    await reserve(2);
    const later = await FleetReplica.open(first);
    expect(later.fleet.last_runner_id).toBe(2);
    await later.close();
  });

  it('answer each other directly, and other processes over NATS', async () => {
    const stop = double(first);
    const publish = jest.spyOn(bus.access.connection, 'publish');
    expect(await ask(second)).toBe(42);
    expect(publish).not.toHaveBeenCalled();

    const elsewhere = await Bus.connect({ url: nats.url, name: 'cli' });
    await eventually(async () => expect(await ask(elsewhere)).toBe(42));
    await elsewhere.close();

    stop();
    await eventually(() => expect(ask(second)).rejects.toThrow('no responders'));
  });

  it('do not answer each other while NATS is away', async () => {
    double(first);
    await Promise.all([firstValueFrom(bus.breaks), nats.kill()]);
    await expect(ask(second)).rejects.toThrow('timed out');

    await nats.restart();
    await eventually(async () => expect(await ask(second)).toBe(42));
  });

  it.each([
    [true, 'keep'],
    [false, 'lose'],
  ])('that are alone (%s) %s their leases over a long pause', async (isAlone) => {
    const { signal } = new AbortController();
    const claim = { service: 'agent', holder: 'up', isAlone, signal, onWait() {} };
    const lease = await Lease.acquire(first.leases, claim);

    const clock = jest.spyOn(performance, 'now').mockReturnValue(performance.now() + 60_000);
    expect(lease.isHeld).toBe(isAlone);
    clock.mockRestore();

    await lease.release();
    expect(lease.isHeld).toBe(false);
  });
});
