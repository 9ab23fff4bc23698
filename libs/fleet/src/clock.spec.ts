import { EMPTY_FLEET, FleetClock, HOUR, MINUTE, SECOND, spentUnder, toSnapshot } from '.';
import { NOON, Scenario } from './testing/scenario';

/** Something of everything that a duration is measured from. */
function busyFleet(clockError = 0) {
  const drover = new Scenario({ mode: 'approve', target_proofs_hr: 500, max_daily_usd: 100 });
  drover.outage(clockError);
  drover.send('market.credit', { usd: 0 });
  drover.send('market.credit', { usd: 500 });
  drover.pass(MINUTE);
  const [healthy, silent, held] = [drover.running(1), drover.running(2), drover.running(3)];
  drover.boot(drover.rented(4), 1);
  const booting = drover.rented(5);
  drover.send('operator.hold', { uuid: held, for_s: 1200 });
  const pass = (span) =>
    drover.pass(span, () => {
      drover.beat(healthy, { busy: false });
      drover.demand(100);
    });
  drover.list(...[healthy, silent, held].map((uuid) => drover.row(uuid)));
  drover.list(drover.row(healthy));
  pass(MINUTE);
  drover.agent('launch', { offer_id: 6 });
  return { drover, pass, healthy, silent, held, booting };
}

describe.each([-3 * HOUR, 3 * HOUR])('a step of the clock by %i ms', (step) => {
  it('leaves what a clock that was off by as much all along would have', () => {
    const [{ drover: stepped }, { drover: off }] = [busyFleet(), busyFleet(step)];
    const comparable = ({ fleet, observed }) =>
      JSON.stringify(
        [toSnapshot(fleet), observed],
        (key, value) =>
          /^(stepped_ms|measured_at|last_failure|ended_spend|ended_rentals|tokens)$/.test(key)
            ? undefined
            : value,
        1,
      );

    stepped.stepClock(step);

    expect(comparable(stepped)).toBe(comparable(off));
  });

  it('kills only the dead, ends every wait on time, and bills the time that passed', () => {
    const outcomeWith = (by) => {
      const { drover, pass, healthy } = busyFleet();
      const before = drover.events.length;
      drover.stepClock(by);
      pass(HOUR);
      expect(drover.stateOf(healthy)).toBe('running');
      return {
        spent: spentUnder('max_daily_usd', drover.fleet, drover.now).usd,
        events: drover.events
          .slice(before)
          .map(({ type, subject, time }) => [type, subject, Date.parse(time) - by]),
      };
    };

    const outcome = outcomeWith(step);

    expect(outcome).toEqual(outcomeWith(0));
    expect(outcome.events.filter(([type]) => type.endsWith('.killed'))).toHaveLength(3);
  });

  it("brings a contract's end no nearer, and puts it off no further", () => {
    const drover = new Scenario();
    const uuid = drover.running(1);
    const end = drover.now + HOUR + drover.fleet.settings.drain_timeout_s * SECOND;
    drover.list(drover.row(uuid, { end_date: end / SECOND }));
    const stateAfter = (span) => (drover.pass(span, () => drover.beat(uuid)), drover.stateOf(uuid));

    drover.stepClock(step);

    expect([stateAfter(59 * MINUTE), stateAfter(MINUTE)]).toEqual(['running', 'draining']);
  });
});

it.each([
  [-3, 12],
  [3, 12],
  [13, 1],
  [-13, 12],
])(
  "counts in the day's budget, after a step of %i h at noon, %i h of what has ended",
  (step, hours) => {
    const drover = new Scenario();
    drover.fleet = {
      ...drover.fleet,
      ended_spend: { [NOON - 12 * HOUR]: { usd: 12, most_usd: 12 } },
    };

    drover.stepClock(step * HOUR);

    expect(spentUnder('max_daily_usd', drover.fleet, drover.now).usd).toBeCloseTo(hours);
    expect(spentUnder('max_monthly_usd', drover.fleet, drover.now).usd).toBeCloseTo(12);
  },
);

it("counts yesterday's last hours as today's after a step forward", () => {
  const drover = new Scenario();
  const ended_spend = { [NOON - 36 * HOUR]: { usd: 24, most_usd: 24 } };
  drover.fleet = { ...drover.fleet, ended_spend };

  drover.stepClock(3 * HOUR);

  expect(spentUnder('max_daily_usd', drover.fleet, drover.now).usd).toBeCloseTo(3);
  expect(spentUnder('max_monthly_usd', drover.fleet, drover.now).usd).toBeCloseTo(24);
});

it('a clock that is set back across midnight forgets nothing that the day has cost', () => {
  const drover = new Scenario();
  const uuid = drover.running(1);
  drover.now += 2 * HOUR;
  drover.list(drover.row(uuid));
  drover.send('operator.kill', { uuid });
  drover.lookUp(1);
  drover.now += 11 * HOUR;

  drover.stepClock(-3 * HOUR);

  expect(spentUnder('max_daily_usd', drover.fleet, drover.now).usd).toBeCloseTo(1);
});

describe("the controller's clock", () => {
  let readings, clock;
  beforeEach(() => {
    readings = { wall: NOON, monotonic: 0 };
    clock = new FleetClock(() => readings);
  });

  it('keeps the old time until the step is in the log, and then asks for no second record', () => {
    clock.read(EMPTY_FLEET);
    readings = { wall: NOON + SECOND - HOUR, monotonic: SECOND };

    expect(clock.read(EMPTY_FLEET)).toEqual({ now: NOON + SECOND, step_ms: -HOUR });
    expect(clock.read({ ...EMPTY_FLEET, stepped_ms: -HOUR })).toEqual({
      now: readings.wall,
      step_ms: 0,
    });
  });

  it('takes a sleep for time that passed', () => {
    clock.read(EMPTY_FLEET);
    readings = { wall: NOON + HOUR, monotonic: HOUR };

    expect(clock.read(EMPTY_FLEET).step_ms).toBe(0);
  });

  it.each([
    [HOUR, -HOUR],
    [SECOND, 0],
    [-HOUR, 0],
  ])('starts %i ms before the last event with a step of %i', (ahead, step_ms) => {
    expect(clock.read({ ...EMPTY_FLEET, last_event_at: NOON + ahead }).step_ms).toBe(step_ms);
  });
});
