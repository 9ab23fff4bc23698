import { HOUR, MINUTE, SECOND } from '@drover/fleet';
import { order } from '../testing/orders';
import { Market } from './market';
import { instanceRow } from './rows';

const ALL_STOPPED = { intended_status: 'stopped', cur_state: 'stopped', next_state: 'stopped' };

/** The machine's floor is $0.27, its on-demand price $0.45, and the disk $0.05. */
function bidding(bid, details = {}) {
  const market = new Market({ machines: [{ pull_ms: 0, ...details }] });
  const { value: contract, quirk } = market.account.create(0, { ...order(), bid });
  const row = (now) => instanceRow(market.find(now, contract.id), now, market.auction);
  const search = (now, is_bid) =>
    market.account.search(now, { filter: {}, disk_gb: 250, limit: 9, is_bid }).value;
  return { market, contract, machine: contract.machine, quirk, row, search };
}

it.each([
  [0.3, 0.3],
  [5, 0.45],
])('bills a bid of %d at %d', (bid, dph_base) => {
  const { market, row } = bidding(bid);
  expect(row(1)).toMatchObject({ is_bid: true, dph_base, min_bid: 0.27, actual_status: 'running' });
  expect(market.billAt(HOUR)).toBeCloseTo(dph_base + 0.05);
});

it('makes a stopped rental of a bid under the floor, which a raise starts', () => {
  const { market, contract, quirk, row } = bidding(0.2699);
  expect([quirk, row(1)]).toMatchObject([
    'stopped_instance',
    { ...ALL_STOPPED, actual_status: null },
  ]);

  market.account.changeBid(HOUR, contract.id, 0.27);
  expect(row(HOUR).actual_status).toBe('running');
  expect(market.billAt(2 * HOUR)).toBeCloseTo(0.05 + 0.32);
});

it.each([
  ['a higher bid', 0.35, 0.35],
  ['a rental on demand', undefined, 0.27],
])('stops a bid for %s, bills its disk, and resumes it on other ports', (_, rival, min_bid) => {
  const { market, machine, row } = bidding(0.3);
  const { ports } = row(1);
  market.addRival(HOUR, machine, rival);
  expect(row(HOUR)).toMatchObject({ ...ALL_STOPPED, actual_status: 'exited', min_bid });
  expect(row(HOUR).dph_total).toBeCloseTo(0.35);

  market.removeRival(3 * HOUR, machine);
  expect(row(3 * HOUR)).toMatchObject({ actual_status: 'running', min_bid: 0.27 });
  expect(row(3 * HOUR).ports).not.toEqual(ports);
  expect(market.billAt(4 * HOUR)).toBeCloseTo(2 * 0.35 + 2 * 0.05);
});

it('lets a raise beat a bid, and never a rental on demand', () => {
  const { market, contract, machine } = bidding(0.3);
  market.addRival(MINUTE, machine, 0.35);
  market.account.changeBid(2 * MINUTE, contract.id, 0.36);
  expect(contract.isRunningAt(2 * MINUTE)).toBe(true);

  market.addRival(3 * MINUTE, machine);
  market.account.changeBid(4 * MINUTE, contract.id, 30);
  expect([contract.isOutbid, market.onOffer(4 * MINUTE)]).toEqual([true, []]);
});

it('goes on with an interrupted pull, and does not resume past the end of the contract', () => {
  const { market, machine, row } = bidding(0.3, { pull_ms: 10 * MINUTE, end_date: 3 * 3600 });
  market.addRival(4 * MINUTE, machine);
  market.removeRival(HOUR, machine);
  expect([6, 7].map((n) => row(HOUR + n * MINUTE).actual_status)).toEqual(['loading', 'running']);

  market.addRival(2 * HOUR, machine);
  market.removeRival(4 * HOUR, machine);
  expect(row(5 * HOUR)).toMatchObject(ALL_STOPPED);
});

it("echoes the account's bid in searches, for a while after it has gone too", () => {
  const { market, contract, search } = bidding(0.3);
  expect(search(1, false)).toMatchObject([{ is_bid: false, min_bid: 0.3, dph_base: 0.45 }]);
  expect(search(HOUR, true)).toMatchObject([{ is_bid: true, min_bid: 0.3, dph_base: 0.3 }]);

  market.account.destroy(HOUR, contract.id);
  expect([14, 16].map((n) => search(HOUR + n * MINUTE)[0].min_bid)).toEqual([0.3, 0.27]);
});

it('lets an account outbid itself', () => {
  const { market, contract } = bidding(0.3);
  const onDemand = market.rent(1, order());
  expect(contract.isOutbid).toBe(true);
  market.destroy(2, onDemand);
  expect(market.find(2, contract.id).isOutbid).toBe(false);
});

it.each([true, false])('resumes a bid after a top-up if told to (%s)', (resumes) => {
  const { market, contract } = bidding(0.3);
  market.conditions.bids_resume_after_top_up = resumes;
  market.setCredit(0, 0.1);
  expect(market.find(HOUR, contract.id).statusAt(HOUR)).toMatchObject(ALL_STOPPED);
  market.setCredit(HOUR, 10);
  expect(market.find(HOUR, contract.id).isRunningAt(HOUR)).toBe(resumes);
});

it('turns away a change of bid that is out of range, for no rental, or too soon', () => {
  const { market, contract } = bidding(0.3);
  const change = (seconds, bid, id = contract.id) =>
    market.account.changeBid(seconds * SECOND, id, bid).failure;
  expect([change(0, 33), change(6, 0), change(12, 1, 9), change(17, 0.4)]).toMatchObject([
    'invalid_args',
    'invalid_args',
    'no_such_instance',
    { status: 429 },
  ]);
  expect(contract.bid).toBe(0.3);
});
