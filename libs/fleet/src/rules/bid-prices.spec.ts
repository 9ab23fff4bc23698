import { bidFor, bidsToPlace, budgetOf, MINUTE, raiseFor } from '..';
import { offer, OUTBID } from '../testing/samples';
import { Scenario } from '../testing/scenario';

/** Offer 1 costs $0.45 on demand and $0.05 for its disk, and its floor is $0.20. */
function market(settings = {}) {
  const drover = new Scenario({ mode: 'auto', bids: 'auto', target_proofs_hr: 500, ...settings });
  drover.quote(1, { min_bid: 0.2 });
  drover.list();
  drover.demand(10);
  return drover;
}

/** With a bid of $0.21 that has run, and lost to a floor of $0.30. */
function outbid(settings = {}) {
  const drover = market(settings);
  const uuid = drover.boot(drover.rented(1, { bid: 0.21 }));
  const show = (dph_base, more = {}) => {
    const prices = { is_bid: true, dph_base, dph_total: dph_base + 0.05, min_bid: 0.3 };
    drover.now += MINUTE;
    drover.list(drover.row(uuid, { ...OUTBID, ...prices, ...more }));
    drover.demand(10);
  };
  const answer = (bid, outcome = { status: 'placed' }) =>
    drover.send('market.bid_placed', { uuid, bid, outcome });
  const counted = () => Number(budgetOf(drover.fleet, drover.now).total_dph.toFixed(4));
  show(0.21);
  return { drover, uuid, show, answer, counted };
}

describe('a launch with a bid', () => {
  it('is held to the caps at its own price, and reaches the provisioner', () => {
    const drover = market({ max_dph: 0.3, bids: 'off' });
    expect(drover.launch(1, { bid: 0.26 }).refusal.code).toBe('max_dph');
    const { uuid } = drover.launch(1, { bid: 0.25 }).reply;
    expect(drover.send('market.attempt', { uuid, attempt_id: 'a' }).reply.bid).toBe(0.25);
  });

  it.each([
    [0.19, 'bid_too_low', 'under the floor (min_bid) of $0.2'],
    [-1, 'invalid', 'bid must be from $0.001 to $128 an hour, and is -1'],
    [200, 'invalid', 'and is 200'],
  ])('of %d is refused', (bid, code, words) => {
    const { refusal } = market().launch(1, { bid });
    expect(refusal).toEqual({ code, message: expect.stringContaining(words) });
  });

  it("by the agent needs bids=auto, a saving, and a machine with no bid of the fleet's", () => {
    const codeOf = (drover, bid) => drover.agent('launch', { offer_id: 1, bid }).refusal?.code;
    expect(codeOf(market({ bids: 'off' }), 0.21)).toBe('bids_off');
    expect(codeOf(market(), 0.45)).toBe('bid_too_high');
    const drover = market();
    drover.quote(2, { machine_id: 1001 });
    drover.launch(2, { bid: 0.3 });
    expect(codeOf(drover, undefined)).toBe('offer_taken');
  });

  it('keeps its bid through an approval', () => {
    const drover = market({ mode: 'approve' });
    const { id } = drover.agent('launch', { offer_id: 1, bid: 0.21 }).reply;
    const { uuid } = drover.send('operator.approve', { id }).reply;
    expect(drover.instance(uuid)).toMatchObject({ bid: 0.21, dph: expect.closeTo(0.26) });
  });
});

describe("the agent's bid", () => {
  it('is a little over the floor, and none if that saves nothing', () => {
    const bids = [0.2, 0.44, null].map((min_bid) => bidFor(market().fleet, offer(1, { min_bid })));
    expect(bids).toEqual([0.21, null, null]);
  });

  it("does not climb on a floor that is the fleet's own bid", () => {
    const { drover, uuid } = outbid();
    expect(bidFor(drover.fleet, offer(1, { min_bid: 0.21 }))).toBe(0.21);
    expect(raiseFor(drover.fleet, { ...drover.instance(uuid), min_bid: 0.2101 })).toBeNull();
  });

  it('is raised over the latest floor, once for each time that it is outbid', () => {
    const { drover, uuid, show, answer } = outbid();
    show(0.21, { min_bid: 0.32 });
    const bid = raiseFor(drover.fleet, drover.instance(uuid));
    expect([bid, drover.agent('raise_bid', { uuid, bid }).reply.status]).toEqual([0.336, 'done']);
    answer(bid);
    show(bid, { min_bid: 0.36 });
    expect(drover.agent('raise_bid', { uuid, bid: 0.38 }).refusal.code).toBe('wrong_state');
  });

  it('is not raised past a cap', () => {
    const { drover, uuid } = outbid({ max_dph: 0.3 });
    expect(drover.agent('raise_bid', { uuid, bid: 0.315 }).refusal.code).toBe('max_dph');
  });

  it('waits for approval to be raised, which is withdrawn if it resumes', () => {
    const { drover, uuid } = outbid({ mode: 'approve' });
    expect(drover.agent('raise_bid', { uuid, bid: 0.315 }).reply.status).toBe('pending');
    drover.beat(uuid);
    drover.send('controller.sweep');
    expect([drover.fleet.actions[0].status, bidsToPlace(drover.fleet)]).toEqual(['withdrawn', []]);
  });
});

describe('a change of bid', () => {
  it('counts at the higher price until vast.ai has taken it and shows it', () => {
    const { drover, uuid, show, answer, counted } = outbid();
    drover.send('operator.bid', { uuid, bid: 0.4 });
    expect(bidsToPlace(drover.fleet)).toEqual([{ uuid, vast_id: 1, bid: 0.4 }]);
    answer(0.4);
    show(0.21);
    expect([counted(), bidsToPlace(drover.fleet)]).toEqual([0.45, []]);

    drover.send('operator.bid', { uuid, bid: 0.35 });
    show(0.35);
    expect(counted()).toBe(0.45);
    answer(0.35);
    show(0.4);
    expect([counted(), drover.instance(uuid).bid]).toEqual([0.45, 0.35]);
    show(0.35);
    expect(counted()).toBe(0.4);
  });

  it('that vast.ai refuses leaves the old bid, with an alert', () => {
    const { drover, uuid, show, answer, counted } = outbid();
    drover.agent('raise_bid', { uuid, bid: 0.315 });
    answer(0.315, { status: 'refused', reason: 'invalid_args' });
    show(0.21);
    expect([drover.instance(uuid).bid, counted()]).toEqual([0.21, 0.26]);
    expect([drover.alerts(), drover.fleet.actions[0].status]).toEqual([[`bid:${uuid}`], 'failed']);
  });

  it('is refused under the floor, and for a rental on demand', () => {
    const { drover, uuid } = outbid();
    expect(drover.send('operator.bid', { uuid, bid: 0.25 }).refusal.code).toBe('bid_too_low');
    const onDemand = { uuid: drover.running(2), bid: 0.3 };
    expect(drover.send('operator.bid', onDemand).refusal.message).toMatch('is not a bid');
  });

  it("is held to the floor at its launch while the row shows the fleet's own bid", () => {
    const { drover, uuid, show } = outbid();
    show(0.21, { min_bid: 0.21 });
    const codeOf = (bid) => drover.send('operator.bid', { uuid, bid }).refusal?.code;
    expect([codeOf(0.1), codeOf(0.205)]).toEqual(['bid_too_low', undefined]);
  });

  it("in vast.ai's console is taken on record", () => {
    const { drover, uuid, show, counted } = outbid();
    show(0.4);
    expect([drover.instance(uuid).bid, counted()]).toEqual([0.4, 0.45]);
  });
});
