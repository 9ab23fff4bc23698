import { Demand, HOUR, MINUTE, performanceReport, rateOf, rfc3339, runbook } from '@drover/fleet';
import fc from 'fast-check';
import { offer, OUTBID } from '../../../fleet/src/testing/samples';
import { Scenario } from '../../../fleet/src/testing/scenario';
import { offerEstimate } from '../choose/offers';
import { memoryAfter, plan } from '../plan';
import { observe } from './observe';

const OFFERS = Array.from({ length: 20 }, (_, index) => offer(index + 1, { min_bid: 0.2 }));

function fleetWith(settings = {}) {
  const world = new Scenario({ mode: 'auto', target_proofs_hr: 500, ...settings });
  world.list();
  return world;
}

function situationOf({ now, fleet, observed: { market, worker_health, demand } }: Scenario) {
  return { now, fleet, observed: { market, worker_health: worker_health.toObject() }, demand };
}

function adviceFor(world: Scenario, pending = 2000, offers = OFFERS) {
  world.demand(pending);
  return plan({ ...situationOf(world), offers, memory: null });
}

function outbid(world: Scenario, uuid, min_bid) {
  const row = { ...OUTBID, is_bid: true, dph_base: 0.21, dph_total: 0.26, min_bid };
  world.now += MINUTE;
  world.lookUp(world.instance(uuid).rental.vast_id, world.row(uuid, row));
}

describe('the advice', () => {
  it("prices a machine's overcharge in", () => {
    const world = fleetWith();
    const uuid = world.running(1);
    world.now += 4 * HOUR;
    world.list(world.row(uuid));
    world.send('operator.kill', { uuid });
    world.lookUp(1);
    const honest = offerEstimate(world.fleet, OFFERS[0], world.now);
    const offers = [offer(1, { dph_total: 0.35 }), offer(2)];
    const chosen = () => adviceFor(world, 2000, offers).launches[0].offer_id;
    expect(chosen()).toBe(1);

    world.charge(1, 5);

    expect(chosen()).toBe(2);
    expect(offerEstimate(world.fleet, OFFERS[0], world.now).usd_per_proof).toBeGreaterThan(
      2 * honest.usd_per_proof,
    );
  });

  it("takes a roll-out's successor for no surplus", () => {
    const world = fleetWith({ target_proofs_hr: 65 });
    const replaces = world.running(1);
    world.configure({ image: 'prover:2' });
    world.send('operator.start_rollout');
    world.send('agent.launch_successor', { replaces, offer_id: 2, key: 'k' });
    let memory = null;
    for (let look = 0; look < 3; look++) {
      world.now += 20 * MINUTE;
      world.list(world.row(replaces));
      world.demand(2000);
      const advice = plan({ ...situationOf(world), offers: OFFERS, memory });
      expect([advice.stops, advice.launches]).toEqual([[], []]);
      ({ memory } = advice);
    }
  });

  it('is never refused by the controller', () => {
    const settings = fc.record({
      mode: fc.constantFrom('auto', 'approve', 'observe'),
      max_dph: fc.constantFrom(0, 1, 2.2, 10),
      max_daily_usd: fc.constantFrom(null, 3, 10, 100),
      max_monthly_usd: fc.constantFrom(null, null, 6),
      max_instances: fc.integer({ min: 0, max: 10 }),
      max_launches_per_15m: fc.integer({ min: 0, max: 6 }),
      target_proofs_hr: fc.constantFrom(0, 130, 500),
      min_proofs_hr: fc.constantFrom(0, 100),
      bids: fc.constantFrom('off', 'auto'),
    });
    const worker = fc.constantFrom('busy', 'idle', 'booting', 'failed', 'held', 'killed', 'outbid');
    const round = fc.tuple(settings, fc.constantFrom(0, 30, 2000), fc.constantFrom(0, 20 * MINUTE));
    const taken = { steps: 0, bids: 0, raises: 0, outbid: 0 };
    const property = fc.property(
      fc.array(worker, { maxLength: 8 }),
      fc.array(round, { minLength: 1, maxLength: 4 }),
      (workers, rounds) => {
        const world = fleetWith();
        OFFERS.forEach(({ id }) => world.quote(id, { min_bid: 0.2 }));
        workers.forEach((kind, index) => {
          const uuid = world.rented(index + 1, kind === 'outbid' ? { bid: 0.21 } : {});
          if (kind !== 'booting') world.boot(uuid, kind === 'failed' ? 5 : 65);
          if (kind === 'outbid') outbid(world, uuid, index % 2 === 0 ? 0.3 : 0.2);
          if (kind === 'idle') world.beat(uuid, { busy: false });
          if (kind === 'held') world.send('operator.hold', { uuid });
          if (kind === 'killed') world.send('operator.kill', { uuid });
        });
        for (const [patch, pending, wait] of rounds) {
          world.configure(patch);
          world.now += wait;
          world.list();
          const { take_backs, raises, launches, stops } = adviceFor(world, pending);
          const outcomes = [
            ...take_backs.map(({ uuid }) => world.agent('take_back', { uuid })),
            ...raises.map(({ uuid, bid }) => world.agent('raise_bid', { uuid, bid })),
            ...launches.map(({ offer_id, bid }) => world.agent('launch', { offer_id, bid })),
            ...stops.map(({ uuid }) => world.agent('stop', { uuid })),
          ];
          taken.steps += outcomes.length;
          taken.bids += launches.filter(({ bid }) => bid).length;
          taken.raises += raises.length;
          taken.outbid += stops.filter(({ cause }) => cause === 'outbid').length;
          expect(outcomes.flatMap(({ refusal }) => refusal ?? [])).toEqual([]);
        }
      },
    );
    fc.assert(property, { seed: 4, numRuns: 150 });
    expect(taken.steps).toBeGreaterThan(150);
    expect(Object.values(taken)).not.toContain(0);
  });

  it('does not wait for a raise for as long as the objective', () => {
    const world = fleetWith({ bids: 'auto', wait_slo_s: 60, target_proofs_hr: 65 });
    const uuid = world.boot(world.rented(30, { bid: 0.21 }));
    outbid(world, uuid, 0.3);
    adviceFor(world, 30);
    world.agent('raise_bid', { uuid, bid: 0.315 });
    expect(adviceFor(world, 30).launches).toEqual([]);
    world.now += MINUTE / 2;
    expect(adviceFor(world, 30).launches).not.toEqual([]);
  });

  it('raises a bid once, waits for that, and rents if it does not help', () => {
    const world = fleetWith({ bids: 'auto' });
    const uuid = world.boot(world.rented(30, { bid: 0.21 }));
    outbid(world, uuid, 0.3);
    expect(adviceFor(world, 30)).toMatchObject({ raises: [{ uuid, bid: 0.315 }], launches: [] });
    world.agent('raise_bid', { uuid, bid: 0.315 });
    expect(adviceFor(world, 30)).toMatchObject({ raises: [], launches: [] });
    world.now += 5 * MINUTE;
    expect(adviceFor(world, 30)).toMatchObject({ raises: [], launches: [{ bid: 0.21 }] });
  });

  it('bids for an offer that the budget allows only as a bid, and not with bids off', () => {
    const bids = (setting) => adviceFor(fleetWith({ bids: setting, max_dph: 0.3 })).launches;
    expect([bids('auto'), bids('off')]).toMatchObject([[{ bid: 0.21, dph: 0.26 }], []]);
  });

  it('is one probe at a time while launches are suspended', () => {
    const world = fleetWith();
    for (const id of [1, 2, 3]) world.running(id, 5);
    expect(adviceFor(world)).toMatchObject({
      launches: [],
      explanation: expect.stringContaining('suspended'),
    });
    world.now += HOUR;
    const { launches } = adviceFor(world);
    expect(launches.map(({ offer_id }) => offer_id)).toEqual([4]);
    world.agent('launch', { offer_id: 4 });
    expect(adviceFor(world).launches).toEqual([]);
  });

  it("does not apply a machine's record to another number of GPUs", () => {
    const world = fleetWith();
    const uuid = world.running(1, 90);
    world.list(world.row(uuid));
    world.send('operator.kill', { uuid });
    const [same, double] = [1, 2].map((num_gpus) =>
      offer(50 + num_gpus, { machine_id: 1001, num_gpus }),
    );
    expect(offerEstimate(world.fleet, same, world.now).basis).toContain('measured on this machine');
    expect(offerEstimate(world.fleet, double, world.now).basis).toContain('untried');
    expect(observe({ ...situationOf(world), offers: [same, double], memory: null }).offers).toEqual(
      [same],
    );
  });
});

describe('a claim of ten times the usual speed', () => {
  function fiveAndALiar(settings = {}) {
    const world = fleetWith({ target_proofs_hr: 390, ...settings });
    const honest = [1, 2, 3, 4, 5].map((id) => world.running(id));
    return { world, honest, liar: world.running(6, 650) };
  }
  const deliver = (world, uuid, done) => {
    const results = { period: world.key(), done, failed: 0, work_s: 3600, traffic_gb: 0 };
    world.send('dispatcher.results', { uuid, ...results });
  };
  const rateOfThe = (world, uuid) => rateOf(world.fleet, world.instance(uuid));

  it('counts for what that GPU has done, and stops nobody', () => {
    const { world, liar } = fiveAndALiar();
    expect(rateOfThe(world, liar)).toBe(65);
    expect(offerEstimate(world.fleet, offer(6), world.now).rate).toBe(65);

    const { memory } = adviceFor(world, 600);
    world.now += HOUR;
    world.demand(600);
    world.list();
    expect(plan({ ...situationOf(world), offers: OFFERS, memory }).stops).toEqual([]);
  });

  it('counts in full once delivered proofs bear it out', () => {
    const { world, liar } = fiveAndALiar({ worker_mode: 'dispatch' });
    deliver(world, liar, 640);
    expect(rateOfThe(world, liar)).toBe(640);
  });

  it('on a GPU that nobody has measured lets no proven worker go', () => {
    const world = fleetWith({ min_proofs_hr: 60, target_proofs_hr: 60 });
    const honest = world.running(1);
    deliver(world, honest, 65);
    world.quote(2, { gpu_name: 'Unheard of' });
    world.running(2, 650);
    const { memory } = adviceFor(world, 0);
    world.now += HOUR;
    world.demand(0);
    world.list();

    expect(
      plan({ ...situationOf(world), offers: OFFERS, memory }).stops.map(({ uuid }) => uuid),
    ).not.toContain(honest);
    expect(world.agent('stop', { uuid: honest }).refusal.code).toBe('below_minimum');
  });
});

describe("Curio's other provers", () => {
  const node = (name, more = {}) => ({
    ...{ name, vast_id: null, completed: 60, failed: 0, running: 1, cordoned: false, alive: true },
    ...more,
  });
  function launchesBeside(provers, world = fleetWith({ wait_slo_s: 3600, worker_mode: 'custom' })) {
    world.demand(60, { source: 'curio', provers });
    return plan({ ...situationOf(world), offers: OFFERS, memory: null }).launches.length;
  }
  const four = (more?) => [1, 2, 3, 4].map((n) => node(`rack-${n}`, more));

  it('count for what they have done', () => {
    expect(launchesBeside(four())).toBe(0);
  });

  it.each([{ alive: false }, { cordoned: true }, { completed: 0 }])(
    'do not count if %j',
    (more) => {
      expect(launchesBeside(four(more))).toBe(launchesBeside([]));
      expect(launchesBeside([])).toBeGreaterThan(0);
    },
  );

  it("do not include the fleet's own workers", () => {
    const world = fleetWith({ worker_mode: 'custom' });
    world.running(1);
    world.demand(60, { provers: [node('C.1', { vast_id: 1 }), node('rack')] });
    expect(observe({ ...situationOf(world), offers: null, memory: null }).demand.outside).toEqual([
      { rate: 60, idle: false },
    ]);
  });
});

it("rebuilds the planner's memory from the demand feed", () => {
  const world = fleetWith({ target_proofs_hr: 0 });
  let memory = null;
  const readings = [0, 10, 25, 25, 60].map((pending) => {
    world.now += MINUTE;
    memory = (world.demand(pending), plan({ ...situationOf(world), offers: null, memory })).memory;
    return Demand.parse({ pending, observed_at: rfc3339(world.now), source: 'push' });
  });
  expect(memory.arrivals.batches).toHaveLength(3);
  expect(memoryAfter(situationOf(world), readings, null)).toEqual(memory);
  expect(memoryAfter(situationOf(world), readings, memory)).toEqual(memory);
});

it('reports machines, notes as plain text, and the last ten actions', () => {
  const world = fleetWith();
  world.running(1, 61.5);
  world.send('operator.add_note', { machine_id: 1001, note: 'a|b\n<script>' });
  for (let machine_id = 1; machine_id <= 12; machine_id++) world.agent('ban', { machine_id });
  const { machines, notes, actions } = world.fleet;
  const report = performanceReport({
    machines: [...machines.values()],
    notes: [...notes.values()],
    actions,
  });

  expect(report).toContain('| 1001 | 1x RTX 5090 | 61.5 | 61.5 |');
  expect(report).toContain('| operator | a\\|b \\<script\\> |');
  expect(report.match(/ban machine \d+/g)).toEqual(
    [12, 11, 10, 9, 8, 7, 6, 5, 4, 3].map((id) => `ban machine ${id}`),
  );
});

it("ends the runbook with the operator's part, if there is one", () => {
  expect(runbook(' ')).not.toContain('From the operator');
  expect(runbook('Call the night shift.')).toMatch(
    /## From the operator\n\nCall the night shift\.\n$/,
  );
});

describe('a worker whose contract ends in three hours', () => {
  function play(settings, pending) {
    const world = fleetWith({ target_proofs_hr: 60, ...settings });
    const old = world.running(50);
    const end_date = (world.now + 3 * HOUR) / 1000;
    const log = { launched: [], stopped: [], unmet: 0 };
    for (let minute = 0; minute < 180; minute += 5) {
      const live = [...world.fleet.instances.values()].filter(({ state }) => state !== 'killed');
      world.list(...live.map(({ uuid }) => world.row(uuid, uuid === old ? { end_date } : {})));
      const { launches, stops } = adviceFor(world, pending);
      for (const { offer_id } of launches) {
        const { uuid } = world.agent('launch', { offer_id }).reply;
        world.create(uuid, { status: 'created', vast_id: offer_id });
        log.launched.push(minute);
      }
      for (const { uuid } of stops) {
        expect(world.agent('stop', { uuid }).reply.uuid).toBe(old);
        log.stopped.push(minute);
      }
      for (const { uuid, state, created_at } of live) {
        if (state === 'launching' && world.now - created_at >= HOUR) world.boot(uuid);
      }
      if (!world.fleet.instances.some(({ state }) => state === 'running')) log.unmet++;
      world.pass(5 * MINUTE, () =>
        live.forEach(({ uuid }) => world.beat(uuid, { busy: pending > 0 })),
      );
    }
    return log;
  }
  const SLOW_BOOTS = { register_timeout_s: 7200, heartbeat_timeout_s: 6000 };

  it.each([
    ['the floor', { min_proofs_hr: 60 }, 0],
    ['a long queue', {}, 2000],
  ])('has one successor running before its drain, for %s', (_, settings, pending) => {
    expect(play({ ...SLOW_BOOTS, ...settings }, pending)).toMatchObject({
      launched: [70],
      unmet: 0,
    });
  });

  it('has none if nothing needs it', () => {
    expect(play(SLOW_BOOTS, 0).launched).toEqual([]);
  });
});
