import { Demand, HOUR, MINUTE, rfc3339 } from '@drover/fleet';
import fc from 'fast-check';
import { offer } from '../../fleet/src/testing/samples';
import { Scenario } from '../../fleet/src/testing/scenario';
import { advise, offerEstimate, performanceReport, planInput, recollect, runbook } from '.';

const OFFERS = Array.from({ length: 20 }, (_, index) => offer(index + 1));

function fleetWith(settings = {}) {
  const world = new Scenario({ mode: 'auto', target_proofs_hr: 500, ...settings });
  world.list();
  return world;
}

function sceneOf({ now, fleet, senses }: Scenario) {
  const watch = { market: senses.market, pulses: senses.pulses.toObject() };
  return { now, fleet, watch, demand: senses.demand };
}

function adviceFor(world: Scenario, pending = 2000, offers = OFFERS) {
  world.demand(pending);
  return advise(sceneOf(world), offers, null);
}

describe('the advice', () => {
  it('is never refused by the controller', () => {
    const settings = fc.record({
      mode: fc.constantFrom('auto', 'approve', 'observe'),
      max_dph: fc.constantFrom(0, 1, 2.2, 10),
      max_daily_usd: fc.constantFrom(null, 30, 100),
      max_instances: fc.integer({ min: 0, max: 10 }),
      max_launches_per_15m: fc.integer({ min: 0, max: 6 }),
      target_proofs_hr: fc.constantFrom(0, 130, 500),
      min_proofs_hr: fc.constantFrom(0, 100),
    });
    const worker = fc.constantFrom('busy', 'idle', 'booting', 'failed', 'held', 'killed');
    const round = fc.tuple(settings, fc.constantFrom(0, 30, 2000), fc.constantFrom(0, 20 * MINUTE));
    let steps = 0;
    const property = fc.property(
      fc.array(worker, { maxLength: 8 }),
      fc.array(round, { minLength: 1, maxLength: 4 }),
      (workers, rounds) => {
        const world = fleetWith();
        workers.forEach((kind, index) => {
          const uuid = world.rented(index + 1);
          if (kind !== 'booting') world.boot(uuid, kind === 'failed' ? 5 : 65);
          if (kind === 'idle') world.beat(uuid, { busy: false });
          if (kind === 'held') world.send('operator.hold', { uuid });
          if (kind === 'killed') world.send('operator.kill', { uuid });
        });
        for (const [patch, pending, wait] of rounds) {
          world.configure(patch);
          world.now += wait;
          const { take_backs, launches, stops } = adviceFor(world, pending);
          const outcomes = [
            ...take_backs.map(({ uuid }) => world.agent('take_back', { uuid })),
            ...launches.map(({ offer_id }) => world.agent('launch', { offer_id })),
            ...stops.map(({ uuid }) => world.agent('stop', { uuid })),
          ];
          steps += outcomes.length;
          expect(outcomes.flatMap(({ refusal }) => refusal ?? [])).toEqual([]);
        }
      },
    );
    fc.assert(property, { seed: 4, numRuns: 150 });
    expect(steps).toBeGreaterThan(150);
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
    world.send('operator.kill', { uuid });
    const [same, double] = [1, 2].map((num_gpus) =>
      offer(50 + num_gpus, { machine_id: 1001, num_gpus }),
    );
    expect(offerEstimate(world.fleet, same, world.now).basis).toContain('measured on this machine');
    expect(offerEstimate(world.fleet, double, world.now).basis).toContain('untried');
    expect(planInput(sceneOf(world), [same, double], null).offers).toEqual([same]);
  });
});

it("rebuilds the planner's memory from the demand feed", () => {
  const world = fleetWith({ target_proofs_hr: 0 });
  let memory = null;
  const readings = [0, 10, 25, 25, 60].map((pending) => {
    world.now += MINUTE;
    memory = (world.demand(pending), advise(sceneOf(world), null, memory)).memory;
    return Demand.parse({ pending, observed_at: rfc3339(world.now), source: 'push' });
  });
  expect(memory.arrivals.batches).toHaveLength(3);
  expect(recollect(sceneOf(world), readings, null)).toEqual(memory);
  expect(recollect(sceneOf(world), readings, memory)).toEqual(memory);
});

it('reports machines, notes as plain text, and the last ten actions', () => {
  const world = fleetWith();
  world.running(1, 61.5);
  world.send('operator.add_note', { machine_id: 1001, note: 'a|b\n<script>' });
  for (let machine_id = 1; machine_id <= 12; machine_id++) world.agent('ban', { machine_id });
  const { machines, desk } = world.fleet;
  const report = performanceReport({
    machines: [...machines.values()],
    notes: [...desk.notes.values()],
    actions: desk.actions,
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
