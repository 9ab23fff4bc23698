import { capacityOf, HOUR, MINUTE } from '..';
import { own, Scenario } from '../testing/scenario';

let drover: Scenario;
beforeEach(() => void (drover = new Scenario({ mode: 'auto', target_proofs_hr: 500 })));

const recordOf = (machineId: number) => drover.fleet.machines.get(String(machineId));

describe('an empty account', () => {
  const NO_CREDIT = { status: 'refused', reason: 'insufficient_credit', fault: 'account' };

  it('suspends launches until more credit shows, and says so', () => {
    drover.send('market.credit', { usd: 0.2 });
    for (const id of [1, 2, 3]) drover.create(drover.launch(id).reply.uuid, NO_CREDIT);
    drover.pass(MINUTE, () => (drover.list(), drover.demand(500)));
    drover.send('market.credit', { usd: 0.2 });

    const { message } = drover.fleet.alerts.get('launches_suspended');
    expect(message).toMatch(/insufficient_credit.*more credit/);
    expect(message).not.toContain('image');
    expect(drover.agent('launch', { offer_id: 1 }).refusal.code).toBe('launches_suspended');

    drover.send('market.credit', { usd: 50 });
    expect(drover.agent('launch', { offer_id: 1 }).reply.status).toBe('done');
    drover.pass(MINUTE);
    expect(drover.alerts()).not.toContain('launches_suspended');
  });

  it('owns the silence of the workers that it stopped', () => {
    const [stopped, other] = [1, 2].map((id) => drover.running(id));
    drover.beat(stopped);
    drover.send('market.credit', { usd: 0 });
    drover.pass(HOUR, () => drover.beat(other));

    expect(drover.killOf(stopped).fault).toBe('account');
    expect(recordOf(1001)).toMatchObject({ failures: 0, cooling_until: null });
  });

  it('may be behind a silence while vast.ai cannot be read, so nobody is blamed', () => {
    const [stopped, other] = [1, 2].map((id) => drover.running(id));
    drover.beat(stopped);
    drover.send('market.trouble', { status: 'unreadable', problem: '502' });
    drover.pass(HOUR, () => drover.beat(other));

    expect(drover.killOf(stopped)).toMatchObject({ cause: 'unhealthy', fault: null });
    expect(recordOf(1001)).toMatchObject({ failures: 0, cooling_until: null });
  });
});

describe('a worker whose prover was down, while vast.ai cannot be read', () => {
  function booting() {
    const uuid = drover.rented(1);
    drover.send('worker.register', { ...own(uuid), label: 'C.1' });
    return uuid;
  }

  describe.each([
    ['running', () => drover.running(1), 'unhealthy'],
    ['booting', booting, 'timeout'],
  ])('and that is %s', (_, start, cause) => {
    it.each([
      ['is not blamed if it has fallen silent since', false, null],
      ['is blamed if it still says so', true, 'machine'],
    ])('%s', (_, keepsReporting, fault) => {
      const [down, other] = [start(), drover.running(2)];
      const reportDown = () => drover.beat(down, { prover_up: false });
      reportDown();
      drover.send('market.trouble', { status: 'unreadable', problem: '502' });
      drover.pass(2 * HOUR, () => (keepsReporting && reportDown(), drover.beat(other)));

      expect(drover.killOf(down)).toMatchObject({ cause, fault });
      expect(recordOf(1001).failures).toBe(fault ? 1 : 0);
    });
  });

  it('is blamed if it gives up', () => {
    const uuid = booting();
    drover.send('market.trouble', { status: 'unreadable', problem: '502' });
    drover.pass(10 * MINUTE);
    drover.beat(uuid, { prover_up: false, gave_up: true });

    expect(drover.killOf(uuid).fault).toBe('machine');
  });
});

describe('a boot that fails', () => {
  let offers = 0;

  function fail(vitals) {
    drover.quote(100 + ++offers, { machine_id: 7 });
    const uuid = drover.rented(100 + offers);
    drover.send('worker.register', { ...own(uuid), label: `C.${100 + offers}` });
    drover.beat(uuid, { prover_up: false, gave_up: true, ...vitals });
    drover.lookUp(100 + offers);
    drover.now += MINUTE;
    return drover.killOf(uuid).fault;
  }

  it.each([
    ['network', 'network', 0],
    ['configuration', 'launch', 0],
    [undefined, 'machine', 1],
  ])('blocked by %s is the fault of: %s', (blocked_by, fault, failures) => {
    expect(fail({ blocked_by })).toBe(fault);
    expect(recordOf(7).failures).toBe(failures);
    expect(recordOf(7).cooling_until !== null).toBe(failures > 0);
  });

  it("is the machine's the second time, if another has booted in between", () => {
    const blocked = { blocked_by: 'network' };
    expect([fail(blocked), fail(blocked)]).toEqual(['network', 'network']);
    drover.running(1);
    expect(fail(blocked)).toBe('machine');
  });

  it("for an image that does not exist is not the machine's", () => {
    const uuid = drover.rented(1);
    drover.list(drover.row(uuid, { actual_status: 'loading', status_msg: 'manifest unknown' }));

    expect(drover.killOf(uuid).fault).toBe('launch');
    expect(recordOf(1001)?.failures ?? 0).toBe(0);
  });
});

describe('a held worker', () => {
  const capacity = () => capacityOf(drover.fleet, drover.fleet.instances.values());

  it.each([
    ['whose prover is dead', (uuid) => drover.beat(uuid, { prover_up: false })],
    [
      'whose prover keeps crashing',
      (uuid) => drover.beat(uuid, { prover_up: false, gave_up: true }),
    ],
    ['that is silent', () => undefined],
  ])('%s is not killed, and is no capacity until it recovers', (_, fault) => {
    const [held, other] = [1, 2].map((id) => drover.running(id));
    drover.beat(held);
    drover.send('operator.hold', { uuid: held, for_s: 7200 });
    drover.pass(HOUR, () => (fault(held), drover.beat(other)));

    expect(drover.stateOf(held)).toBe('running');
    expect(capacity().capacity_proofs_hr).toBe(65);
    expect(drover.alerts()).toContain('worker_suspended');

    drover.beat(held);
    expect(capacity().capacity_proofs_hr).toBe(130);
  });
});
