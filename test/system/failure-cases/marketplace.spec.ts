import { controller } from '@drover/controller';
import { provisioner } from '@drover/provisioner';
import { ScriptedWorld } from '../../simulation/scripted-world';
import { eventually } from '../../support/eventually';
import { warmUp, withDrover } from './harness';

warmUp();

const machines = (count) => Array(count).fill({});

// That the listing times out is in the client's own spec, which need not sit out 30 seconds.
it.concurrent('One hung or odd reply', () =>
  withDrover({}, async (drover) => {
    drover.market.faults.next('list', 'endless_reply');
    await eventually(() =>
      expect(drover.calls('list').map(({ fault }) => fault)).toContain('endless_reply'),
    );

    const { uuid } = await drover.launch();
    await drover.configure({ register_timeout_s: 2 });
    await drover.expectEnded(uuid);
    expect(await drover.events('killed')).toMatchObject([{ cause: 'timeout' }]);
  }),
);

it.concurrent('Empty listing', () =>
  withDrover({ machines: machines(3) }, async (drover) => {
    const workers = await drover.bootWorkers(3);
    // With no heartbeats to vouch for them, only the look-ups can.
    await Promise.all(workers.map((worker) => worker.stopHeartbeats()));
    await drover.moreListings(2);
    const emptiedAt = Date.now();
    drover.market.faults.next('list', 'empty_listing');
    const lookedUp = () => drover.calls('look_up').filter(({ at }) => at >= emptiedAt);
    await eventually(() => expect(new Set(lookedUp().map(({ id }) => id)).size).toBe(3));
    await drover.moreListings(1);

    expect(await drover.events('killed')).toEqual([]);
    expect((await drover.ask('GET /api/fleet')).capacity_proofs_hr).toBe(195);
  }),
);

it.concurrent('Second page', () =>
  withDrover({ machines: machines(5) }, async (drover) => {
    for (let count = 0; count < 25; count++) drover.market.addStranger(Date.now());
    for (let offer = 1001; offer <= 1005; offer++) await drover.launch(offer);
    await eventually(() => expect(drover.fleet().instances.count(({ listed }) => listed)).toBe(5));
    // A listing that began before the last launch may yet cause a look-up.
    await drover.moreListings(3);

    const lookedUp = drover.calls('look_up').length;
    // Whichever page comes next, the second page of a listing is among the two that fail.
    drover.market.faults.next('list', 'rate_limited').next('list', 'rate_limited', { skip: 1 });
    await drover.moreListings(6);

    const { instances, unmanaged } = await drover.ask('GET /api/fleet');
    expect([instances.length, unmanaged.length]).toEqual([5, 25]);
    expect(drover.calls('look_up')).toHaveLength(lookedUp);
    expect(await drover.events('killed')).toEqual([]);
  }),
);

it.concurrent.each(['drop', 'bad_gateway'])('Lost create reply (%s)', (fault) =>
  withDrover({}, async (drover) => {
    drover.market.conditions.offers_linger = true;
    drover.market.conditions.listing_lag_ms = Infinity;
    drover.market.faults.next('create', fault, { applied: true });
    const { uuid } = await drover.launch();
    await drover.restart(controller);
    await drover.restart(provisioner);
    await drover.moreListings(1);
    expect(await drover.events('rented')).toEqual([]);

    drover.market.conditions.listing_lag_ms = 0;
    await eventually(async () =>
      expect(await drover.events('rented')).toMatchObject([{ uuid, rental: { vast_id: 7001 } }]),
    );
    expect(drover.calls('create')).toHaveLength(1);
  }),
);

it.concurrent('Failed create that creates', () =>
  withDrover({}, async (drover) => {
    drover.market.faults.next('create', 'stopped_instance');
    const { uuid, rental } = await drover.launch();
    await drover.expectEnded(uuid);

    expect([rental.destroyed_by, drover.live()]).toEqual(['account', []]);
    expect(await drover.events('killed')).toMatchObject([{ cause: 'launch_failed' }]);
  }),
);

it.concurrent('Destroy fails', () =>
  withDrover({}, async (drover) => {
    const { uuid } = await drover.launch();
    for (const fault of ['rate_limited', 'bad_gateway', 'unsuccessful', 'session_expired']) {
      drover.market.faults.next('destroy', fault);
    }
    await drover.ask('POST /api/kill', { uuid });
    const totals = new Set();
    await eventually(async () => {
      const { total_dph } = await drover.ask('GET /api/fleet');
      if (drover.live().length > 0) totals.add(total_dph);
      expect([drover.live(), total_dph]).toEqual([[], 0]);
    });
    expect([...totals]).toEqual([0.5]);
    expect(drover.calls('destroy')).toHaveLength(5);
  }),
);

it.concurrent('Strangers destroyed', () =>
  withDrover({}, async (drover) => {
    const stranger = drover.market.addStranger(Date.now(), { label: 'my-training-job' });
    const ours = await drover.launch();
    const claims = [];
    for (const label of [`C.${stranger.id}`, 'my-training-job']) {
      claims.push(await drover.system.worker.register({ label }));
    }
    await drover.moreListings(1);
    await drover.ask('POST /api/kill-all', {});
    for (const { uuid } of [ours, ...claims]) await drover.expectEnded(uuid);

    const kill = await drover.system.asAdmin('POST', '/api/kill', { vast_id: stranger.id });
    expect(kill).toMatchObject({ status: 409, body: { code: 'unmanaged' } });
    expect(drover.calls('destroy', stranger.id)).toEqual([]);
    expect((await drover.ask('GET /api/fleet')).unmanaged).toMatchObject([
      { vast_id: stranger.id, label: 'my-training-job' },
    ]);
  }),
);

it.concurrent('Hidden spend', () =>
  withDrover({ machines: machines(5) }, async (drover) => {
    await drover.bootWorkers(1);
    for (let offer = 1002; offer <= 1005; offer++) await drover.launch(offer);

    expect(await drover.ask('GET /api/fleet')).toMatchObject({
      total_dph: 2.5,
      capacity_proofs_hr: 65,
    });
    await eventually(async () =>
      expect((await drover.ask('GET /api/dashboard')).summary.total_dph).toBe(2.5),
    );
  }),
);

// In virtual time, since Drover's patience is measured by the clock.
it.concurrent('Registers before it is listed', async () => {
  const world = new ScriptedWorld({ machines: [{ pull_ms: 0 }] });
  world.market.conditions.listing_lag_ms = Infinity;
  // Nor does a look-up show it yet.
  const lift = world.market.faults.always('look_up', { status: 200, body: { instances: null } });
  const uuid = await world.launch();
  await world.until(() => world.calls('look_up').length >= 8);
  expect(world.stateOf(uuid)).toBe('registered');

  lift();
  world.market.conditions.listing_lag_ms = 0;
  await world.until(() => world.stateOf(uuid) === 'running');
  expect(world.events('killed')).toEqual([]);
});
