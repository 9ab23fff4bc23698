import { decide } from '@drover/fleet';
import { faultsOf, simulateMonth } from './month';

/** `npm run simulate -- --months N` lists at the default pace, which takes several times as long. */
const QUICK = { monitor_interval_s: 150 };

it('spends nearly all of a month with honest hosts, and passes no cap', async () => {
  const month = await simulateMonth(1, { ...QUICK, dishonest: 0 });

  expect([faultsOf(month), month.passed]).toEqual([[], []]);
  expect(month.marketplace_usd).toBeGreaterThan(297);
  expect(month.dearest_day).toBeGreaterThan(11);
  expect(month.tally['bids: outbid']).toBeGreaterThan(10);
  expect(month.tally.restarts).toBeGreaterThan(50);
});

it('has the bill to the cent with hosts that overcharge, and passes a cap only within the bound', async () => {
  const month = await simulateMonth(2, { ...QUICK, dishonest: 0.3 });

  expect(faultsOf(month)).toEqual([]);
  expect(month.passed.length).toBeGreaterThan(0);
  expect(month.alerts.true).toBeGreaterThan(5);
  expect(month.tally.corrections).toBeGreaterThan(10);
});

it('would pass the bound if the budgets did not count the bill', async () => {
  const rules = (fleet, name, command, context) =>
    name === 'market.charges' ? { events: [], reply: null } : decide(fleet, name, command, context);
  const month = await simulateMonth(2, {
    monitor_interval_s: 600,
    dishonest: 0.3,
    altered: { rules },
  });

  expect(faultsOf(month)).toContainEqual(expect.stringContaining('over the cap of $300'));
});
