import { controller } from '@drover/controller';
import { provisioner } from '@drover/provisioner';
import { CalmWorld } from '../simulation/calm-world';
import { eventually } from '../support/eventually';
import { onStage, rehearse } from './stage';

rehearse();

const machines = (count) => Array(count).fill({});

// That the listing times out is in the client's own spec, which need not sit out 30 seconds.
it.concurrent('One hung or odd reply', () =>
  onStage({}, async (stage) => {
    stage.market.faults.next('list', 'endless_reply');
    await eventually(() =>
      expect(stage.calls('list').map(({ fault }) => fault)).toContain('endless_reply'),
    );

    const { uuid } = await stage.launch();
    await stage.configure({ register_timeout_s: 2 });
    await stage.expectEnded(uuid);
    expect(await stage.events('killed')).toMatchObject([{ cause: 'timeout' }]);
  }),
);

it.concurrent('Empty listing', () =>
  onStage({ machines: machines(3) }, async (stage) => {
    const workers = await stage.bootWorkers(3);
    // With no heartbeats to vouch for them, only the look-ups can.
    await Promise.all(workers.map((worker) => worker.fallSilent()));
    await stage.moreListings(2);
    const emptiedAt = Date.now();
    stage.market.faults.next('list', 'empty_listing');
    const lookedUp = () => stage.calls('look_up').filter(({ at }) => at >= emptiedAt);
    await eventually(() => expect(new Set(lookedUp().map(({ id }) => id)).size).toBe(3));
    await stage.moreListings(1);

    expect(await stage.events('killed')).toEqual([]);
    expect((await stage.ask('GET /api/fleet')).capacity_proofs_hr).toBe(195);
  }),
);

it.concurrent('Second page', () =>
  onStage({ machines: machines(5) }, async (stage) => {
    for (let count = 0; count < 25; count++) stage.market.addStranger(Date.now());
    for (let offer = 1001; offer <= 1005; offer++) await stage.launch(offer);
    await eventually(() => expect(stage.fleet().instances.count(({ listed }) => listed)).toBe(5));
    // A listing that began before the last launch may yet cause a look-up.
    await stage.moreListings(3);

    const lookedUp = stage.calls('look_up').length;
    // Whichever page comes next, the second page of a listing is among the two that fail.
    stage.market.faults.next('list', 'rate_limited').next('list', 'rate_limited', { skip: 1 });
    await stage.moreListings(6);

    const { instances, unmanaged } = await stage.ask('GET /api/fleet');
    expect([instances.length, unmanaged.length]).toEqual([5, 25]);
    expect(stage.calls('look_up')).toHaveLength(lookedUp);
    expect(await stage.events('killed')).toEqual([]);
  }),
);

it.concurrent.each(['drop', 'bad_gateway'])('Lost create reply (%s)', (fault) =>
  onStage({}, async (stage) => {
    stage.market.conditions.offers_linger = true;
    stage.market.conditions.listing_lag_ms = Infinity;
    stage.market.faults.next('create', fault, { applied: true });
    const { uuid } = await stage.launch();
    await stage.restart(controller);
    await stage.restart(provisioner);
    await stage.moreListings(1);
    expect(await stage.events('rented')).toEqual([]);

    stage.market.conditions.listing_lag_ms = 0;
    await eventually(async () =>
      expect(await stage.events('rented')).toMatchObject([{ uuid, rental: { vast_id: 7001 } }]),
    );
    expect(stage.calls('create')).toHaveLength(1);
  }),
);

it.concurrent('Failed create that creates', () =>
  onStage({}, async (stage) => {
    stage.market.faults.next('create', 'stopped_instance');
    const { uuid, rental } = await stage.launch();
    await stage.expectEnded(uuid);

    expect([rental.destroyed_by, stage.live()]).toEqual(['account', []]);
    expect(await stage.events('killed')).toMatchObject([{ cause: 'launch_failed' }]);
  }),
);

it.concurrent('Destroy fails', () =>
  onStage({}, async (stage) => {
    const { uuid } = await stage.launch();
    for (const fault of ['rate_limited', 'bad_gateway', 'unsuccessful', 'session_expired']) {
      stage.market.faults.next('destroy', fault);
    }
    await stage.ask('POST /api/kill', { uuid });
    const totals = new Set();
    await eventually(async () => {
      const { total_dph } = await stage.ask('GET /api/fleet');
      if (stage.live().length > 0) totals.add(total_dph);
      expect([stage.live(), total_dph]).toEqual([[], 0]);
    });
    expect([...totals]).toEqual([0.5]);
    expect(stage.calls('destroy')).toHaveLength(5);
  }),
);

it.concurrent('Strangers destroyed', () =>
  onStage({}, async (stage) => {
    const stranger = stage.market.addStranger(Date.now(), { label: 'my-training-job' });
    const ours = await stage.launch();
    const claims = [];
    for (const label of [`C.${stranger.id}`, 'my-training-job']) {
      claims.push(await stage.system.worker.register({ label }));
    }
    await stage.moreListings(1);
    await stage.ask('POST /api/kill-all', {});
    for (const { uuid } of [ours, ...claims]) await stage.expectEnded(uuid);

    const kill = await stage.system.asAdmin('POST', '/api/kill', { vast_id: stranger.id });
    expect(kill).toMatchObject({ status: 409, body: { code: 'unmanaged' } });
    expect(stage.calls('destroy', stranger.id)).toEqual([]);
    expect((await stage.ask('GET /api/fleet')).unmanaged).toMatchObject([
      { vast_id: stranger.id, label: 'my-training-job' },
    ]);
  }),
);

it.concurrent('Hidden spend', () =>
  onStage({ machines: machines(5) }, async (stage) => {
    await stage.bootWorkers(1);
    for (let offer = 1002; offer <= 1005; offer++) await stage.launch(offer);

    expect(await stage.ask('GET /api/fleet')).toMatchObject({
      total_dph: 2.5,
      capacity_proofs_hr: 65,
    });
    await eventually(async () =>
      expect((await stage.ask('GET /api/dashboard')).summary.total_dph).toBe(2.5),
    );
  }),
);

// In virtual time, since Drover's patience is measured by the clock.
it.concurrent('Registers before it is listed', async () => {
  const world = new CalmWorld({ machines: [{ pull_ms: 0 }] });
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
