import { budgetOf, DAY, HOUR, MINUTE } from '..';
import { Scenario } from '../testing/scenario';

let drover: Scenario;
beforeEach(() => {
  drover = new Scenario({ mode: 'approve', target_proofs_hr: 500 });
  look();
});

function look(pending = 100) {
  drover.demand(pending);
  drover.list();
}
const sweep = () => drover.send('controller.sweep');
const approve = (id) => drover.send('operator.approve', { id });
const action = (id) => drover.fleet.actions.find((one) => one.id === id);
const askToLaunch = (offer_id) => drover.agent('launch', { offer_id }).reply.id;
const askToStop = (uuid) => drover.agent('stop', { uuid }).reply.id;

describe('an agreed price', () => {
  it('is the most that an operator pays', () => {
    drover.quote(1, { dph_total: 1.5 });

    expect(drover.launch(1, { max_dph: 0.5 }).refusal).toEqual({
      code: 'price_rose',
      message: 'Offer 1 costs $1.5 an hour, which is over the $0.5 that was agreed.',
    });
    expect(drover.launch(2, { max_dph: 0.5 }).recorded).toEqual(['launching']);
  });

  it('is the most that an approval pays', () => {
    drover.quote(1, { dph_total: 0.48 });
    const id = askToLaunch(1);
    drover.quote(1, { dph_total: 0.89 });

    expect(approve(id).refusal.code).toBe('price_rose');
    expect(drover.fleet.instances.size).toBe(0);
  });

  it('ends a rental that was made at more, but not one whose price moves later', () => {
    const [dear, fair] = [1, 2].map((id) => drover.rented(id, { max_dph: 0.5 }));

    drover.list(drover.row(dear, { dph_total: 1.5 }), drover.row(fair, { dph_total: 0.501 }));
    drover.list(drover.row(fair, { dph_total: 1.5 }));

    expect(drover.killOf(dear)).toMatchObject({ cause: 'launch_failed', fault: null });
    expect(drover.stateOf(fair)).toBe('launching');
  });
});

describe('a proposal', () => {
  it.each([
    ['at the next sweep', sweep],
    ['on approval', () => undefined],
  ])('to stop for a cap is withdrawn %s once the cap is raised', (_, meanwhile) => {
    const [uuid] = [1, 2].map((id) => drover.running(id));
    look(0);
    drover.configure({ max_dph: 0.5 });
    const id = askToStop(uuid);
    sweep();
    expect(action(id).status).toBe('pending');

    drover.configure({ max_dph: 10 });
    meanwhile();

    expect(approve(id).refusal.message).toContain('no longer over a cap');
    expect([action(id).status, drover.stateOf(uuid)]).toEqual(['withdrawn', 'running']);
  });

  it('to stop a spare worker is withdrawn when it has work again', () => {
    const [uuid] = [1, 2].map((id) => drover.running(id));
    drover.beat(uuid, { busy: false });
    const id = askToStop(uuid);
    sweep();
    expect(action(id).status).toBe('pending');

    drover.beat(uuid, { busy: true });
    sweep();
    expect(action(id).status).toBe('withdrawn');
  });

  it('to stop a worker is withdrawn when that has gone', () => {
    const [uuid] = [1, 2].map((id) => drover.running(id));
    const id = askToStop(uuid);
    drover.send('operator.kill', { uuid });
    sweep();

    expect(action(id).status).toBe('withdrawn');
  });

  it('to launch is withdrawn when the queue empties, but not while that is unknown', () => {
    const id = askToLaunch(1);
    drover.pass(10 * MINUTE);
    expect(action(id).status).toBe('pending');

    look(0);
    sweep();
    expect(action(id).status).toBe('withdrawn');
  });
});

describe('an action', () => {
  it('fails when vast.ai refuses its launch', () => {
    const id = askToLaunch(1);
    drover.create(approve(id).reply.uuid, { status: 'refused', reason: 'taken', fault: null });

    expect(action(id)).toMatchObject({
      status: 'failed',
      refusal: { code: 'launch_failed', message: 'taken' },
    });
  });

  it.each([
    [1, 'failed'],
    [65, 'done'],
  ])('whose machine benchmarks at %d is %s, whatever comes later', (rate, status) => {
    drover.configure({ mode: 'auto' });
    const { id, uuid } = drover.agent('launch', { offer_id: 1 }).reply;
    drover.boot(drover.create(uuid, { status: 'created', vast_id: 1 }), rate);
    drover.pass(HOUR);

    expect([action(id).status, drover.stateOf(uuid)]).toEqual([status, 'killed']);
  });
});

describe('killing everything', () => {
  const killAll = () => drover.send('operator.kill_all');

  it('ends a launch that waits for its price, and no later one', () => {
    const launch = { offer_id: 1, key: 'k' };

    expect(drover.send('operator.launch', launch, killAll).refusal.code).toBe('killed');
    expect(drover.launch(1).recorded).toEqual(['launching']);
  });

  it('ends an approval that waits for its price', () => {
    const id = askToLaunch(1);

    expect(drover.send('operator.approve', { id }, killAll).refusal).toBeDefined();
    expect(drover.fleet.instances.size).toBe(0);
  });

  it('names only instances', () => {
    const { uuid } = approve(askToLaunch(1)).reply;

    expect(killAll().reply.killed).toEqual([uuid]);
  });
});

describe('a killed rental that vast.ai has made and never shown', () => {
  let uuid;
  beforeEach(() => {
    uuid = drover.rented(1);
    drover.send('operator.kill', { uuid });
  });

  it('keeps its budget, its offer and its machine until it is seen and destroyed', () => {
    expect(drover.lookUp(1).reply.billing).toBe(true);
    expect(budgetOf(drover.fleet, drover.now).total_dph).toBe(0.5);
    drover.quote(2, { machine_id: 1001 });
    expect(drover.launch(1).refusal.code).toBe('offer_taken');
    expect(drover.agent('launch', { offer_id: 2 }).refusal.code).toBe('offer_taken');

    drover.lookUp(1, drover.row(uuid));
    expect(drover.lookUp(1).recorded).toEqual(['destroyed']);
  });

  it('or until register_timeout_s has passed, which pages nobody', () => {
    drover.pass(44 * MINUTE, () => drover.lookUp(1));
    expect(drover.stateOf(uuid)).toBe('killed');
    expect(drover.alerts()).not.toContain('still_billing');

    drover.pass(MINUTE, () => drover.lookUp(1));
    expect(drover.stateOf(uuid)).toBe('ended');
  });
});

it('a marketplace that has not been listed for long is unreadable', () => {
  drover.pass(DAY, () => drover.demand(100));

  expect(drover.agent('launch', { offer_id: 1 }).refusal.code).toBe('market_unreadable');
  expect(drover.alerts()).toContain('market_unreadable');
  look();
  expect(drover.agent('launch', { offer_id: 1 }).reply.status).toBe('pending');
});

it('a drain ends a hold', () => {
  const uuid = drover.running(1);
  drover.send('operator.hold', { uuid });

  expect(drover.send('operator.drain', { uuid }).recorded).toEqual(['released', 'draining']);
  drover.pass(31 * MINUTE, () => drover.beat(uuid, { busy: true }));
  expect(drover.stateOf(uuid)).toBe('killed');
});

it("a worker whose contract ends leaves room for its successor among Curio's calls", () => {
  const uuid = drover.running(1);
  drover.observed.demand.dispatch = { most_gpus: 1 };
  expect(drover.agent('launch', { offer_id: 2 }).refusal.code).toBe('cannot_feed');

  drover.list(drover.row(uuid, { end_date: (drover.now + 32 * MINUTE) / 1000 }));
  expect(drover.agent('launch', { offer_id: 2 }).reply.status).toBe('pending');
});

describe("an operator's launch", () => {
  const endingIn = (span) => ({ end_date: (drover.now + span) / 1000 });

  it.each([
    ['contract_too_short', 'contract', () => endingIn(20 * MINUTE)],
    ['unfit_offer', '100 GB of disk', () => ({ disk_space: 100 })],
    ['unfit_offer', '10 Mbit/s', () => ({ inet_down: 10 })],
  ])('is refused as %s for its %s, like any', (code, cause, events) => {
    drover.quote(1, events());
    const refusal = { code, message: expect.stringContaining(cause) };

    expect(drover.launch(1, { force: true }).refusal).toEqual(refusal);
    expect(drover.agent('launch', { offer_id: 1 }).refusal).toEqual(refusal);
  });

  it('may be outside the filter, and with force on a short contract that outlasts a boot', () => {
    drover.quote(1, {}, false);
    drover.quote(2, endingIn(2 * HOUR));

    expect(drover.launch(1).recorded).toEqual(['launching']);
    expect(drover.launch(2).refusal.code).toBe('contract_too_short');
    expect(drover.launch(2, { force: true }).recorded).toEqual(['launching']);
  });
});
