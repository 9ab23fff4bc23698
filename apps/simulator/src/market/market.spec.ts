import { DEFAULT_SETTINGS, HOUR, MINUTE } from '@drover/fleet';
import { order } from '../testing/orders';
import { InProcessMarketplace } from '../testing/in-process-marketplace';
import { Market } from './market';

const TERMS = { filter: DEFAULT_SETTINGS.offer_filter, disk_gb: 250 };

function rented(machine = {}) {
  const market = new Market({ machines: [machine] });
  return { market, contract: market.rent(0, order()) };
}

it('makes the same machines from the same seed, nearly all within the default filter', async () => {
  const offers = async (seed) =>
    (await new InProcessMarketplace(new Market({ seed }), () => 0).search(TERMS)).offers;
  expect(await offers(5)).toEqual(await offers(5));
  expect(await offers(5)).not.toEqual(await offers(6));
  expect((await offers(5)).length).toBeGreaterThanOrEqual(22);
});

it.each([
  [{}, [null, 'loading', 'running', 'running']],
  [{ fault: 'watchdog' }, [null, 'loading', 'running', 'running']],
  [{ fault: 'never_boots' }, [null, 'loading', 'loading', 'loading']],
  [{ fault: 'host_offline' }, [null, 'loading', 'running', 'offline']],
  [{ fault: 'container_exit' }, [null, 'loading', 'running', 'exited']],
  [{ end_date: 3600 }, [null, 'loading', 'running', 'exited']],
])('takes a rental of %j through %j', (machine, statuses) => {
  const { contract } = rented(machine);
  const times = [0, MINUTE, 30 * MINUTE, 2 * HOUR];
  expect(times.map((time) => contract.statusAt(time).actual_status)).toEqual(statuses);
});

it('shows a broken pull in the status message', () => {
  expect(rented({ fault: 'broken_pull' }).contract.statusAt(HOUR).status_msg).toContain(
    'unexpected EOF',
  );
});

it('bills the disk while loading or stopped, everything while running, and nothing after', () => {
  const { market, contract } = rented({ pull_ms: HOUR });
  contract.downloads.push({ at: contract.rented_at + 1, gb: 100 });
  market.account.manage(3 * HOUR, contract.id, { state: 'stopped' });
  contract.setStatus(4 * HOUR, { actual_status: 'offline' });
  market.account.destroy(5 * HOUR, contract.id);
  expect(market.live(9 * HOUR)).toEqual([]);
  expect(market.billAt(9 * HOUR)).toBeCloseTo(0.05 + 2 * 0.5 + 0.05 + 0.1);
});

it('stops every instance when the credit is spent, and rents no more', () => {
  const { market, contract } = rented();
  market.addMachine();
  market.setCredit(0, 1);
  expect(market.find(HOUR, contract.id).isRunningAt(HOUR)).toBe(true);
  expect(market.account.create(3 * HOUR, order(1002))).toEqual({ failure: 'insufficient_credit' });
  expect(market.find(3 * HOUR, contract.id).isRunningAt(3 * HOUR)).toBe(false);
});

it('offers a machine again under a new id once it is free', () => {
  const { market, contract } = rented();
  expect(market.onOffer(1)).toEqual([]);
  market.destroy(2, contract);
  expect(market.onOffer(3)).toMatchObject([{ machine_id: 101, offer_id: 1002 }]);
});

it('can let two creates on one offer succeed', () => {
  const { market } = rented();
  expect(market.rent(1, order())).toBeNull();
  market.conditions.offers_linger = true;
  expect(market.rent(1, order())).not.toBeNull();
});

it('can lag behind creates and destroys', () => {
  const { market, contract } = rented();
  Object.assign(market.conditions, { listing_lag_ms: 10, destroy_lag_ms: 10 });
  const listed = (now) => market.account.list(now).value.total;
  expect([listed(9), listed(10)]).toEqual([0, 1]);
  market.account.destroy(20, contract.id);
  expect([listed(29), listed(30)]).toEqual([1, 0]);
});

it('enforces a rate limit, and says how long to wait', async () => {
  const { market } = rented();
  market.conditions.rate_limit = { calls: 1, per_ms: 10_000 };
  market.account.credit(0);
  const late = new InProcessMarketplace(market, () => 4000).credit();
  await expect(late).rejects.toMatchObject({ kind: 'rate_limited', retry_at: 10_000 });
  expect(market.account.credit(10_000)).toHaveProperty('value');
});

it('injects a fault for some calls or until it is lifted, and records each', () => {
  const { market } = rented();
  market.faults.next('list', 'drop', { skip: 1, times: 2 });
  for (let call = 0; call < 4; call++) market.account.list(0);
  const lift = market.faults.always('any', 'hang');
  market.account.credit(0);
  lift();
  market.account.credit(0);
  expect(market.account.calls.map(({ fault }) => fault)).toEqual([
    null,
    'drop',
    'drop',
    null,
    'hang',
    null,
  ]);
});

it('remembers only as much as it is told to, and still keeps the whole bill', () => {
  const market = new Market({ machines: [{ pull_ms: 0 }], history: 5 });
  for (let now = 0; now < 100 * HOUR; now += HOUR) {
    const { id } = market.account.create(now, order(market.onOffer(now)[0].offer_id)).value;
    market.account.destroy(now + HOUR, id);
  }
  expect([market.account.calls.length, market.rentals.length]).toEqual([5, 6]);
  expect(market.billAt(100 * HOUR)).toBeCloseTo(50);
});
