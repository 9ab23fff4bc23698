import fc from 'fast-check';
import { DAY, HOUR, instancesWhere, isLive, MINUTE, spentUnder } from '..';
import { NOON, Scenario } from '../testing/scenario';

const fleetWith = (settings) => new Scenario({ mode: 'auto', params_gb: 0, ...settings });
const live = ({ fleet }: Scenario) => instancesWhere(fleet, isLive);

/** Workers that are told to drain stay busy for `drainTakes`, and what is killed goes at once. */
function work(drover: Scenario, span, drainTakes = 0) {
  drover.pass(span, () => {
    for (const { uuid, state, entered_at, rental } of drover.fleet.instances.values()) {
      const isDone = state === 'draining' && drover.now - entered_at >= drainTakes;
      if (state === 'killed') drover.lookUp(rental.vast_id);
      else drover.beat(uuid, { busy: !isDone, cordoned: isDone });
    }
  });
}

describe.each(['max_daily_usd', 'max_monthly_usd'])('%s', (cap) => {
  const spent = (drover) => spentUnder(cap, drover.fleet, drover.now).usd;

  it('allows any rate at which the rest pays for a boot, as much work and the drain', () => {
    const drover = fleetWith({ [cap]: 10 });

    const refusals = [1, 2, 3, 4, 5, 6, 7, 8].map((offer) => drover.launch(offer).refusal);

    expect(refusals).toEqual([
      ...Array(7).fill(undefined),
      {
        code: cap,
        message: expect.stringContaining(
          `$10.80 of rent ($4.00 an hour for 2.7 h: a boot, as much work and the drain) is over the $10.00 that ${cap} ($10.00) leaves t`,
        ),
      },
    ]);
  });

  it('names a download that breaks it', () => {
    const drover = fleetWith({ [cap]: 10, params_gb: 144, max_boot_usd: 200 });
    drover.quote(1, { dph_total: 0.3, inet_down_cost: 1 });

    expect(drover.launch(1).refusal.message).toContain(
      `a download of $144.00 is over the $10.00 that ${cap}`,
    );
  });

  it('is nearly all spent in a burst, with a warning of when it runs out', () => {
    const drover = fleetWith({ [cap]: 10 });
    for (const offer of [1, 2, 3, 4]) drover.running(offer);

    work(drover, MINUTE);
    expect(drover.fleet.alerts.get('money_running_out').message).toContain(
      `${cap} ($10.00) runs out at 2026-03-02 17:00 UTC`,
    );
    work(drover, 6 * HOUR);

    expect(live(drover)).toEqual([]);
    expect(spent(drover)).toBeGreaterThan(9.5);
    expect(spent(drover)).toBeLessThanOrEqual(10);
    expect(drover.alerts()).toContain('money_running_out');
    expect(drover.alerts()).not.toContain('over_budget');
  });

  it('holds in auto however long the drains take, and whatever is held', () => {
    const prices = fc.array(fc.integer({ min: 20, max: 90 }), { minLength: 1, maxLength: 3 });
    const property = fc.property(
      prices,
      fc.constantFrom(0, 10 * MINUTE, DAY),
      fc.boolean(),
      (cents, drainTakes, holds) => {
        const drover = fleetWith({});
        for (const [at, price] of cents.entries()) {
          drover.quote(at + 1, { dph_total: price / 100 });
          const uuid = drover.running(at + 1);
          if (holds) drover.send('operator.hold', { uuid, for_s: 86_400 });
        }
        const limit = 1.5 * live(drover).reduce((dph, one) => dph + one.dph, 0);
        drover.configure({ [cap]: limit });

        work(drover, 5 * HOUR, drainTakes);

        expect(drover.fleet.instances.size).toBe(0);
        expect(spent(drover)).toBeLessThanOrEqual(limit);
      },
    );
    fc.assert(property, { seed: 1, numRuns: 8 });
  });
});

it('drains nobody when the money lasts until the day starts afresh', () => {
  const drover = fleetWith({ max_daily_usd: 2 });
  drover.now = NOON + 8 * HOUR + 5 * MINUTE;
  const uuid = drover.running(1);

  work(drover, 5 * HOUR);

  expect(drover.stateOf(uuid)).toBe('running');
});

it("does not launch before midnight what tomorrow's money cannot pay for", () => {
  const drover = fleetWith({ max_daily_usd: 1 });
  drover.now = NOON + 12 * HOUR - MINUTE;

  expect(drover.launch(1).refusal.message).toContain('leaves tomorrow');
});

it('only warns outside auto, and then says that the cap is passed', () => {
  const drover = fleetWith({ mode: 'approve', max_daily_usd: 1.5 });
  const uuid = drover.running(1);

  work(drover, HOUR);
  expect(drover.fleet.alerts.get('money_running_out').message).toContain(
    'Nothing is drained without you',
  );
  work(drover, 2.5 * HOUR);

  expect(drover.stateOf(uuid)).toBe('running');
  expect(drover.fleet.alerts.get('over_budget').message).toContain(
    'spent today is over max_daily_usd',
  );
});

it('drains as soon as a bill shows that the money has gone, and lets nobody take that back', () => {
  const drover = fleetWith({ max_daily_usd: 10 });
  const uuid = drover.running(1);
  work(drover, HOUR);

  drover.charge(1, 9.9);
  drover.send('controller.sweep');

  expect(drover.stateOf(uuid)).toBe('draining');
  expect(drover.send('operator.take_back', { uuid }).refusal.code).toBe('max_daily_usd');
});

it("raises no draining worker's bid past what is left", () => {
  const drover = fleetWith({ max_daily_usd: 10, bids: 'auto' });
  drover.quote(1, { min_bid: 0.2 });
  const uuid = drover.rented(1, { bid: 0.21 });
  drover.boot(uuid);
  drover.list(drover.row(uuid));
  drover.charge(1, 9.9);
  drover.send('controller.sweep');

  expect(drover.stateOf(uuid)).toBe('draining');
  expect(drover.send('operator.bid', { uuid, bid: 0.3 }).refusal.code).toBe('max_daily_usd');
});
