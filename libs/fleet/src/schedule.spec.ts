import fc from 'fast-check';
import { Schedule, decide, HOUR, MINUTE, SECOND } from '.';
import { Scenario } from './testing/scenario';

const BRISK = {
  mode: 'approve',
  target_proofs_hr: 400,
  heartbeat_timeout_s: 40,
  register_timeout_s: 60,
  params_timeout_s: 30,
  bench_timeout_s: 30,
  drain_timeout_s: 45,
  approval_timeout_s: 60,
  demand_stale_s: 50,
  monitor_interval_s: 5,
};

const contextOf = ({ now, observed }) => ({ now, observed, newId: () => 'unused' });

/** One turn of the controller's loop. Gives the events that it recorded. */
function turn(drover, schedule) {
  const isDue = drover.now >= schedule.dueAt(drover.fleet, drover.observed);
  const sweeps = isDue && schedule.callsForSweep(drover.fleet, contextOf(drover));
  return sweeps ? drover.send('controller.sweep').recorded : [];
}

const STEPS = {
  rent: ({ drover, offer }) =>
    drover.launch(offer).reply &&
    drover.create(drover.events.at(-1).subject, { status: 'created', vast_id: offer }),
  boot: ({ drover, uuid }) =>
    drover.stateOf(uuid) === 'launching' && drover.instance(uuid).rental && drover.boot(uuid),
  launch: ({ drover, offer }) => drover.launch(offer),
  propose: ({ drover, offer }) => (
    drover.demand(50),
    drover.list(),
    drover.agent('launch', { offer_id: offer })
  ),
  hold: ({ drover, uuid, n }) => drover.send('operator.hold', { uuid, for_s: 60 + n }),
  drain: ({ drover, uuid }) => drover.send('operator.drain', { uuid }),
  shorten: ({ drover, n }) => drover.configure({ heartbeat_timeout_s: 20 + n }),
  endContract: ({ drover, uuid, n }) =>
    drover.instance(uuid)?.rental &&
    drover.list(drover.row(uuid, { end_date: drover.now / SECOND + 50 + n })),
  demand: ({ drover, n }) => drover.demand(n),
  credit: ({ drover, n }) => drover.send('market.credit', { usd: n }),
  freeze: ({ drover }) => drover.send('service.freeze', { key: drover.key(), reason: 'a test' }),
  stepClock: ({ drover, n }) => drover.stepClock((n - 20) * MINUTE),
  confirm: ({ drover }) => drover.send('operator.confirm'),
};

const histories = fc.array(
  fc.record({
    name: fc.oneof(fc.constantFrom('rent', 'boot'), fc.constantFrom(...Object.keys(STEPS))),
    n: fc.nat(40),
    seconds: fc.constantFrom(1, 1, 4, 15, 70),
    gatewayIsUp: fc.nat(7).map(Boolean),
    workersBeat: fc.boolean(),
  }),
  { minLength: 25, maxLength: 25 },
);

it('decides, second by second, what a full sweep would', () => {
  const seen = new Set();
  const property = fc.property(histories, (history) => {
    const [drover, schedule] = [new Scenario(BRISK), new Schedule()];
    const [leaving, ...others] = [101, 102, 103].map((offer) => drover.running(offer));
    const ending = drover.row(leaving, { end_date: drover.now / SECOND + 70 });
    drover.list(ending, ...others.map((uuid) => drover.row(uuid)));
    for (const [index, { name, n, seconds, gatewayIsUp, workersBeat }] of history.entries()) {
      const uuids = [...drover.fleet.instances.keys()];
      STEPS[name]({ drover, n, offer: index + 1, uuid: uuids[n % uuids.length] ?? 'nobody' });
      for (let second = 0; second < seconds; second++) {
        drover.now += SECOND;
        if (gatewayIsUp) drover.send('worker.listening', { gateway: 'ours' });
        if (gatewayIsUp && workersBeat && second % 10 === 0) {
          drover.send('market.url_check', { url: 'https://drover.example.com', gateway: 'ours' });
          for (const uuid of uuids.slice(n % 2)) drover.beat(uuid);
        }
        const { events } = decide(drover.fleet, 'controller.sweep', {}, contextOf(drover));
        const recorded = turn(drover, schedule);
        if (recorded.length !== events.length) throw new Error(`Missed ${JSON.stringify(events)}`);
        for (const { type, data } of events) seen.add(data.cause ?? type.split('.').at(-1));
      }
    }
  });

  fc.assert(property, {
    seed: 20261229,
    numRuns: 6,
    endOnFailure: true,
  });

  const kinds = 'timeout unhealthy scaled_down draining frozen thawed settled raised cleared';
  expect([...seen]).toEqual(expect.arrayContaining(kinds.split(' ')));
});

it('sleeps while the fleet is at rest', () => {
  const [drover, schedule] = [new Scenario(), new Schedule()];
  let turns = 0;

  for (const end = drover.now + HOUR; drover.now < end; drover.now += SECOND) {
    drover.send('worker.listening', { gateway: 'ours' });
    if (drover.now >= schedule.dueAt(drover.fleet, drover.observed)) turns++;
    turn(drover, schedule);
  }

  expect(turns).toBeLessThan((10 * HOUR) / MINUTE);
});
