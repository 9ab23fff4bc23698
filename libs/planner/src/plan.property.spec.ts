import { HOUR } from '@drover/fleet';
import fc from 'fast-check';
import { sumOf } from './numbers';
import { capacity, type Observation } from './observe/observation';
import { planFor } from './plan';
import {
  bid,
  biddable,
  history,
  input,
  NOW,
  ObedientFleet,
  offer,
  queue,
  record,
  worker,
  workers,
} from './testing/inputs';

const OPTIONS = { seed: 5, numRuns: 300 };
const int = (min: number, max: number) => fc.integer({ min, max });
const cents = (min: number, max: number) => int(min, max).map((amount) => amount / 100);
const seldom = fc.constantFrom(false, false, false, false, true);
const ago = int(0, 30 * HOUR).map((span) => NOW - span);

const demands = fc.record({
  pending: fc.oneof(fc.constant(0), int(0, 20), int(0, 3000)),
  running: int(0, 10),
  arrivals_per_hr: fc.option(int(0, 600)),
  completions_per_hr: fc.option(int(0, 600)),
  oldest_wait_s: fc.option(int(0, 30_000)),
  upcoming: fc.array(fc.record({ in_s: int(0, 9000), count: int(0, 300) }), { maxLength: 3 }),
  capped: seldom,
});

const instances = fc.array(
  fc.record({
    state: fc.constantFrom('booting', 'running', 'running', 'draining', 'outbid'),
    is_bid: seldom,
    machine_id: fc.option(int(1, 30)),
    rate: int(0, 120),
    dph: cents(1, 200),
    since: ago,
    idle_since: fc.option(ago, { freq: 2 }),
    held: seldom,
    can_take_back: fc.boolean(),
  }),
);

const offers = fc.array(
  fc.record({
    machine_id: int(1, 30),
    dph_total: cents(5, 200),
    gpu_name: fc.constantFrom('RTX 4090', 'Untried'),
    end_date: fc.option(int(-1, 9).map((hours) => NOW / 1000 + hours * 3600)),
  }),
);

/** Any fleet, after any few earlier looks. */
const inputs = fc
  .record({
    demand: fc.option(demands, { freq: 10 }),
    market_readable: int(0, 9).map(Boolean),
    instances: instances.map((all) =>
      all.map((each, at) =>
        (each.is_bid || each.state === 'outbid' ? bid : worker)(`w${at}`, each),
      ),
    ),
    offers: offers.map((all) =>
      all.map((each, at) => (at % 2 === 0 && each.dph_total > 0.39 ? biddable : offer)(at, each)),
    ),
    settings: fc.record({
      target_proofs_hr: int(0, 1500),
      min_proofs_hr: fc.oneof(fc.constant(0), int(0, 300)),
      wait_slo_s: fc.constantFrom(1, 60, 3600, 7200),
      scale_down_after_s: fc.constantFrom(1, 900),
      min_rate: fc.constantFrom(0, 30),
    }),
    budget: fc.record({ dph: cents(-100, 800), instances: int(-1, 12), launches: int(0, 10) }),
    bid_history: fc.tuple(int(0, 100), int(0, 30)).map((figures) => history(...figures)),
    earlier: fc.array(demands, { maxLength: 5 }),
  })
  .map(({ earlier, ...changes }) => {
    const last = input(changes);
    const memory = earlier.reduce(
      (memory, demand, at) =>
        planFor({ ...last, demand, memory, now: NOW - (earlier.length - at) * HOUR }).memory,
      null,
    );
    return { ...last, memory };
  });

const active = ({ instances }: Observation) =>
  instances.filter(({ state }) => state === 'running' || state === 'booting');
const expectAlways = (rule: (given: Observation) => void) =>
  fc.assert(fc.property(inputs, rule), OPTIONS);

describe('every plan', () => {
  it('launches within the budget, on distinct machines with long enough contracts', () =>
    expectAlways((given) => {
      const { launches } = planFor(given);
      const { budget } = given;
      expect(sumOf(launches, ({ dph }) => dph)).toBeLessThanOrEqual(Math.max(0, budget.dph) + 1e-9);
      expect(launches.length).toBeLessThanOrEqual(
        Math.max(0, Math.min(budget.instances, budget.launches)),
      );
      expect(new Set(launches.map(({ machine_id }) => machine_id)).size).toBe(launches.length);
      for (const { offer_id } of launches) {
        expect(given.offers[offer_id].end_date ?? Infinity).toBeGreaterThanOrEqual(
          NOW / 1000 + 3 * 3600,
        );
      }
    }));

  it('adds nothing once the target is reached, and never both adds and stops', () =>
    expectAlways((given) => {
      const { launches, take_backs, stops } = planFor(given);
      const added = [
        ...take_backs.map(({ uuid }) => given.instances.find((each) => each.uuid === uuid).rate),
        ...launches.map(({ expected_rate }) => expected_rate),
      ];
      if (added.length === 0) return;
      const beforeLast = capacity(active(given)) + sumOf(added.slice(0, -1), (rate) => rate);
      expect(beforeLast).toBeLessThan(
        Math.max(given.settings.target_proofs_hr, given.settings.min_proofs_hr),
      );
      expect(stops).toEqual([]);
    }));

  it('keeps held workers, and short of a cap the minimum and the last worker', () =>
    expectAlways((given) => {
      const outbid = given.instances.filter(({ state, held }) => state === 'outbid' && !held);
      const stops = planFor(given).stops.filter(
        ({ uuid }) => !outbid.some((one) => one.uuid === uuid),
      );
      const left = active(given).filter(({ uuid }) => !stops.some((stop) => stop.uuid === uuid));
      expect(left.filter(({ held }) => held)).toEqual(active(given).filter(({ held }) => held));
      expect(left.length + stops.length).toBe(active(given).length);
      if (stops.length === 0 || stops[0].cause === 'over_cap') return;
      expect(capacity(left)).toBeGreaterThanOrEqual(given.settings.min_proofs_hr);
      expect(left.length > 0 || !given.demand?.pending).toBe(true);
    }));

  it('stops no busy worker while an idle one stays', () =>
    expectAlways((given) => {
      const { stops } = planFor(given);
      const running = given.instances.filter(({ state, held }) => state === 'running' && !held);
      const goes = ({ uuid }) => stops.some((stop) => stop.uuid === uuid);
      const busyGoes = running.some((each) => goes(each) && each.idle_since === null);
      const idleStays = running.some((each) => !goes(each) && each.idle_since !== null);
      expect(busyGoes && idleStays).toBe(false);
    }));

  it('adds nothing when blind, and stops only for a cap or long idleness', () =>
    expectAlways((given) => {
      for (const blind of [{ demand: null }, { market_readable: false }]) {
        const proposal = planFor({ ...given, ...blind });
        expect(proposal).toMatchObject({ launches: [], take_backs: [], wants_offers: false });
        expect(
          proposal.stops.filter(({ cause }) => cause !== 'over_cap' && cause !== 'long_idle'),
        ).toEqual([]);
      }
    }));

  it('asks for offers whenever it would use them', () =>
    expectAlways((given) => {
      const asks = planFor({ ...given, offers: null }).wants_offers;
      expect(asks || planFor(given).launches.length === 0).toBe(true);
    }));

  it('leaves its input alone, survives JSON, and explains itself in real numbers', () =>
    expectAlways((given) => {
      const before = JSON.stringify(given);
      const proposal = planFor(given);
      expect(JSON.stringify(given)).toBe(before);
      expect(JSON.parse(JSON.stringify(proposal))).toEqual(proposal);
      expect(planFor(JSON.parse(before))).toEqual(proposal);
      expect(proposal.explanation).toMatch(/^[A-Z].*\.$/);
      expect(proposal.explanation).not.toMatch(/NaN|Infinity|undefined|-\d/);
    }));
});

describe('over time', () => {
  it('does not undo a plan when it looks again', () =>
    fc.assert(
      fc.property(demands, int(0, 12), int(0, 3), (demand, count, looks) => {
        const fleet = new ObedientFleet({
          demand,
          instances: workers(count, { idle_since: NOW - HOUR }),
        });
        fleet.run(looks * 300, 300);
        const [first, second] = [fleet.look(), fleet.look()];
        expect(first.stops.length * second.launches.length).toBe(0);
        expect(first.launches.length * second.stops.length).toBe(0);
      }),
      OPTIONS,
    ));

  it('keeps its memory small, however often it looks', () => {
    const fleet = new ObedientFleet({ settings: { wait_slo_s: 240 }, instances: workers(2) });
    let pending = 0;
    fleet.run(1500, 1, () => queue(++pending));
    expect(fleet.state.memory.arrivals.batches.length).toBeLessThanOrEqual(361);
  });

  /** Whole proofs, in the demo's compressed time, with `pending` as the only figure. */
  function demo(gaps: number[], forgetEvery: number) {
    const measured = { machines: {}, gpus: { '1x RTX 4090': record({ rate: 3600, boot_s: 10 }) } };
    const settings = { wait_slo_s: 60, scale_down_after_s: 15, target_proofs_hr: 1e6 };
    const fleet = new ObedientFleet({ measured, settings }, 10);
    const [waiting, waits] = [[], []];
    for (let second = 0, nextLook = 0; second < 600; second++) {
      const arriving = second < 400 ? 1 + (second % 200 < 20 ? 10 : 0) : 0;
      waiting.push(...Array(arriving).fill(second));
      waits.push(...waiting.splice(0, fleet.running.length).map((arrived) => second - arrived));
      if (second >= nextLook) {
        if (fleet.plans.length % forgetEvery === 0) fleet.state.memory = null;
        fleet.look(queue(waiting.length));
        nextLook += gaps[fleet.plans.length % gaps.length];
      }
      fleet.wait(1);
    }
    return { fleet, onTime: waits.filter((wait) => wait <= 61).length / 800 };
  }

  it('serves the demo at irregular looks and ends at zero', () =>
    fc.assert(
      fc.property(fc.array(int(1, 3), { minLength: 1 }), (gaps) => {
        const { fleet, onTime } = demo(gaps, Infinity);
        expect(onTime).toBeGreaterThanOrEqual(0.95);
        expect(fleet.state.instances).toEqual([]);
        expect(fleet.launches.length).toBeLessThanOrEqual(14);
      }),
      { ...OPTIONS, numRuns: 8 },
    ));

  it('still finishes the work when its memory is lost again and again', () => {
    const { fleet, onTime } = demo([1], 45);
    expect(onTime).toBeGreaterThanOrEqual(0.8);
    expect(fleet.state.instances).toEqual([]);
  });
});
