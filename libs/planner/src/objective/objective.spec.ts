import { DAY, Demand, HOUR, MINUTE, rfc3339, SECOND } from '@drover/fleet';
import { offer } from '../../../fleet/src/testing/samples';
import { NOON, Scenario } from '../../../fleet/src/testing/scenario';
import { unmetObjective } from './objective';

const RATE = 60;
const AMPLE = { max_dph: 1000, max_instances: 1000, target_proofs_hr: 1e5, min_rate: RATE };
const OFFERS = [1, 2, 3].map((id) => offer(id));

const reading = (figures, at = NOON) =>
  Demand.parse({ ...figures, observed_at: rfc3339(at), source: 'push' });

function unmet(settings, readings = [], offers = OFFERS) {
  const { fleet, now } = new Scenario({ ...AMPLE, max_launches_per_15m: 1000, ...settings });
  return unmetObjective({ fleet, readings, offers, now });
}

describe('the objective', () => {
  it('is no concern of a new install, even once demand shows', () => {
    const fresh = { max_dph: 0, max_instances: 20, target_proofs_hr: 0 };
    expect(unmet(fresh)).toBeNull();
    expect(unmet(fresh, [reading({ pending: 9000 })])).toBeNull();
  });

  it('cannot be met from cold if it is shorter than a boot, with no demand seen yet', () => {
    expect(unmet({ wait_slo_s: 600 })).toMatchObject({
      binds: ['wait_slo_s'],
      floor: { workers: 1, dph: 0.5, daily_usd: 12, settings: { min_proofs_hr: RATE } },
      cause: expect.stringContaining('shorter than a boot (usually 47 min)'),
      remedy: expect.stringContaining('$0.50 an hour or $12.00 a day'),
    });
    expect(unmet({ wait_slo_s: 600 }, [], []).floor).toMatchObject({ workers: 1, dph: null });
    expect(unmet({ wait_slo_s: 600, min_proofs_hr: 1 })).toBeNull();
  });

  it('goes by the boots and the price that the fleet has measured', () => {
    const drover = new Scenario({ ...AMPLE, wait_slo_s: 600 });
    drover.quote(1, { dph_total: 0.8 });
    const uuid = drover.rented(1);
    const check = () => unmetObjective({ ...drover, readings: [], offers: OFFERS });
    expect(check()).toBeNull();
    drover.now += 5 * MINUTE;
    drover.boot(uuid, 100);
    expect(check()).toBeNull();

    drover.configure({ wait_slo_s: 120 });
    expect(check()).toMatchObject({
      cause: expect.stringContaining('measured at 5 min'),
      floor: { dph: 0.8, settings: { min_proofs_hr: 100 } },
    });
  });

  it.each([
    ['max_dph', 2, { max_dph: 4.5 }],
    ['max_daily_usd', 10, { max_daily_usd: 108 }],
    ['max_instances', 4, { max_instances: 9 }],
    ['target_proofs_hr', 200, {}],
    ['max_launches_per_15m', 1, {}],
  ])('names %s when that binds, with settings that meet it', (cap, value, raised) => {
    const burst = [
      reading({ pending: 600, oldest_wait_s: 0, upcoming: [{ in_s: 0, count: 400 }] }),
    ];
    const found = unmet({ [cap]: value }, burst);
    // 970 proofs in two hours, of which the first starts at once.
    expect(found.floor.settings).toEqual({ min_proofs_hr: 485, ...raised });
    expect(found).toMatchObject({
      binds: [cap],
      floor: { workers: 9 },
      cause: expect.stringContaining(cap),
    });
    expect(unmet({ [cap]: value, ...found.floor.settings }, burst)).toBeNull();
  });

  it("spends a day's money on a burst", () => {
    const upcoming = [{ in_s: 0, count: 400 }];
    const burst = [reading({ pending: 600, oldest_wait_s: 0, upcoming })];
    expect(unmet({ max_daily_usd: 50 }, burst)).toBeNull();
  });

  it('names a cap that does not pay for the floor that is set', () => {
    const found = unmet({ wait_slo_s: 60, min_proofs_hr: 60, max_dph: 0.3 });
    expect(found).toMatchObject({
      binds: ['wait_slo_s', 'max_dph'],
      floor: { settings: { max_dph: 0.5 } },
    });
  });

  it('does not take a backlog that was there before the feed to have come at once', () => {
    const floorFor = (oldest_wait_s) =>
      unmet({ wait_slo_s: 60 }, [reading({ pending: 600, oldest_wait_s })]).floor.workers;
    expect([floorFor(5 * 3600), floorFor(null)]).toEqual([2, 10]);
  });

  it('takes the rate of a young feed to last', () => {
    const { settings } = unmet({ max_dph: 1 }, [
      reading({ pending: 0, arrivals_per_hr: 300 }),
    ]).floor;
    expect(settings.min_proofs_hr).toBeGreaterThan(270);
    expect(settings.min_proofs_hr).toBeLessThanOrEqual(300);
  });

  it('asks no more than their rate for proofs that come evenly, however short it is', () => {
    const { floor } = unmet({ wait_slo_s: 1 }, [reading({ pending: 0, arrivals_per_hr: 6000 })]);
    expect(floor.workers).toBe(100);
  });

  it('blames the boot too if a cap has room for the floor, but not for catching up', () => {
    const burst = [reading({ pending: 500, oldest_wait_s: 0 })];
    expect(unmet({ max_instances: 5 }, burst)).toMatchObject({
      floor: { workers: 5 },
      cause: expect.stringMatching(/allows 5 workers .* cannot catch up after a boot/),
    });
  });

  it('can be shorter than a boot if most proofs are announced in time', () => {
    const announced = (count) => [
      reading({
        pending: 0,
        arrivals_per_hr: 300,
        upcoming: [
          { in_s: 600, count },
          { in_s: 4500, count },
        ],
      }),
    ];
    expect(unmet({ wait_slo_s: 600 }, announced(190))).toBeNull();
    expect(unmet({ wait_slo_s: 600 }, announced(10)).binds).toEqual(['wait_slo_s']);
  });

  it("counts Curio's other provers", () => {
    const node = { name: 'a', vast_id: null, failed: 0, running: 1, cordoned: false, alive: true };
    const figures = { pending: 0, arrivals_per_hr: 300, provers: [{ ...node, completed: 320 }] };
    expect(unmet({ wait_slo_s: 600 }, [reading(figures)])).toBeNull();
  });
});

/** A day of Poisson arrivals, with hours that are several times as busy as the rest. */
function trace(seed) {
  let state = seed * 7919;
  const random = () => (state = (state * 48_271) % 2_147_483_647) / 2_147_483_647;
  const rates = Array.from({ length: 24 }, () => 200 * (random() < 0.2 ? 2 + 4 * random() : 1));
  const arrivals = [];
  for (let at = 0; at < DAY; at -= (Math.log(random()) * HOUR) / rates[Math.floor(at / HOUR)]) {
    arrivals.push(at);
  }
  return arrivals;
}

/** When each proof starts, on workers that take them one at a time. */
function startsOf(arrivals, workers) {
  const free = Array(workers).fill(0);
  return arrivals.map((at) => {
    const next = free.indexOf(Math.min(...free));
    const start = Math.max(at, free[next]);
    free[next] = start + HOUR / RATE;
    return start;
  });
}

/** What Curio's database would have shown each minute, with that fleet. */
function feedOf(arrivals, workers) {
  const starts = startsOf(arrivals, workers);
  const until = (times, at) => times.findLastIndex((time) => time <= at) + 1;
  const [arrived, started] = [arrivals, starts].map((times) =>
    Array.from({ length: 1441 }, (_, minute) => until(times, minute * MINUTE)),
  );
  const completed = [0, ...started];
  const hourly = (totals, minute) => totals[minute] - (totals[minute - 60] ?? 0);
  return arrived.map((_, minute) => {
    const figures = {
      pending: arrived[minute] - started[minute],
      running: started[minute] - completed[minute],
      arrivals_per_hr: hourly(arrived, minute),
      completions_per_hr: hourly(completed, minute),
    };
    return reading(figures, NOON - DAY + minute * MINUTE);
  });
}

describe('the floor that is named', () => {
  const cases = [1, 2, 3, 4].flatMap((seed) => [
    [seed, 300, seed % 2 ? 4 : 30],
    [seed, 1200, 8],
    [seed, 7200, 30],
  ]);

  it.each(cases)(
    'meets the objective, and not by far (seed %i, %i s, %i workers served)',
    (seed, wait_slo_s, served) => {
      const arrivals = trace(seed);
      const { workers } = unmet({ wait_slo_s, max_dph: 1 }, feedOf(arrivals, served)).floor;
      const onTime = (count) =>
        startsOf(arrivals, count).filter((start, at) => start - arrivals[at] <= wait_slo_s * SECOND)
          .length / arrivals.length;

      expect(onTime(workers)).toBeGreaterThanOrEqual(0.95);
      expect(onTime(Math.floor(0.75 * workers))).toBeLessThan(0.95);
    },
  );
});

/** The share on time when `most` workers are launched for the first proof, and kept. */
function onTimeFromCold(arrivals, most, boot, wait) {
  const starts = startsOf(
    arrivals.map((at) => Math.max(at, arrivals[0] + boot)),
    most,
  );
  return starts.filter((start, at) => start - arrivals[at] <= wait).length / arrivals.length;
}

describe('a cap', () => {
  it.each([1, 2, 3, 4])('is named if it is too low, and not if it is ample (seed %i)', (seed) => {
    const arrivals = trace(seed);
    const feed = feedOf(arrivals, 30);
    const sizes = Array.from({ length: 30 }, (_, index) => index + 1);
    const least = sizes.find(
      (most) => onTimeFromCold(arrivals, most, 47 * MINUTE, 2 * HOUR) >= 0.95,
    );

    expect(unmet({ max_instances: Math.floor(0.8 * least) }, feed).binds).toEqual([
      'max_instances',
    ]);
    expect(unmet({ max_instances: Math.ceil(1.25 * least) }, feed)).toBeNull();
  });
});
