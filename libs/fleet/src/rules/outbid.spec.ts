import {
  billOf,
  budgetOf,
  capacityOf,
  HOUR,
  isOutbid,
  MINUTE,
  rentalLabel,
  SECOND,
  takesWork,
} from '..';
import { OUTBID, rental } from '../testing/samples';
import { NOON, own, Scenario } from '../testing/scenario';

/** A bid of $0.30 and $0.05 of disk. */
const BID = { is_bid: true, dph_base: 0.3, dph_total: 0.35, min_bid: 0.28 };

class Bidding extends Scenario {
  readonly uuid = this.rented(1, { bid: 0.3 });

  get bid() {
    return this.instance(this.uuid);
  }

  get capacity() {
    return Object.values(capacityOf(this.fleet, this.fleet.instances.values()));
  }

  show = (status = {}) => this.list(this.row(this.uuid, { ...BID, ...status }));
  stays = (span, status = {}) => this.pass(span, () => this.show(status));

  working() {
    this.boot(this.uuid);
    this.pass(MINUTE, () => [this.show(), this.beat(this.uuid)]);
    return this;
  }

  outbid() {
    this.stays(30 * SECOND, OUTBID);
    return this;
  }
}

const outbid = (settings = {}) => new Bidding(settings).working().outbid();

describe('a bid that loses its GPUs', () => {
  it('is outbid at the first listing, is no capacity, and keeps its price in the budget', () => {
    const drover = outbid();
    expect([drover.bid.state, isOutbid(drover.bid)]).toEqual(['running', true]);
    expect(drover.capacity).toEqual([0, 0]);
    drover.show({ ...OUTBID, dph_total: 0.05 });
    expect(budgetOf(drover.fleet, drover.now).total_dph).toBeCloseTo(0.35);
  });

  it('ends like any rental if its host then goes offline', () => {
    const drover = outbid();
    drover.stays(10 * MINUTE, { ...OUTBID, actual_status: 'offline' });
    expect(drover.bid.kill).toMatchObject({ cause: 'unhealthy', fault: null });
  });

  it('is found by a look-up too', () => {
    const drover = new Bidding().working();
    expect(drover.lookUp(1, drover.row(drover.uuid, OUTBID)).recorded).toEqual(['outbid']);
  });

  it('bills only its disk, as idle time', () => {
    const drover = outbid();
    const from = drover.now;
    drover.stays(2 * HOUR, OUTBID);
    const { by_item, by_state } = billOf(drover.bid, drover.now, from);
    expect([by_item.gpu, by_item.disk, by_state.idle]).toEqual(
      [0, 0.1, 0.1].map((usd) => expect.closeTo(usd)),
    );
  });

  it('outlives every deadline but outbid_timeout_s, through a step of the clock, with no blame', () => {
    const drover = outbid({ outbid_timeout_s: 3600 });
    drover.stepClock(5 * HOUR);
    drover.stays(59 * MINUTE, OUTBID);
    expect([drover.bid.state, drover.alerts()]).toEqual(['running', []]);
    drover.stays(MINUTE, OUTBID);
    expect(drover.killOf(drover.uuid)).toMatchObject({ cause: 'scaled_down', fault: null });
    expect(drover.fleet.machines.get('1001').cooling_until).toBeNull();
  });

  it('ends at outbid_timeout_s even if it keeps resuming, unless it works in between', () => {
    const states = [false, true].map((prover_up) => {
      const drover = outbid({ outbid_timeout_s: 1800 });
      for (let spell = 0; spell < 3 && drover.bid.state === 'running'; spell++) {
        drover.beat(drover.uuid, { prover_up });
        drover.stays(15 * MINUTE, OUTBID);
      }
      return drover.bid.state;
    });
    expect(states).toEqual(['killed', 'running']);
  });

  it('is killed at once by a drain, or if it was draining', () => {
    const [first, second] = [outbid(), new Bidding().working()];
    expect(first.send('operator.drain', { uuid: first.uuid }).recorded).toEqual(['killed']);
    second.send('operator.drain', { uuid: second.uuid });
    expect(second.outbid().bid.kill).toMatchObject({ cause: 'scaled_down', fault: null });
  });

  it('may be stopped by the agent as the last worker, under the minimum, with demand unknown', () => {
    const drover = outbid({ mode: 'auto', min_proofs_hr: 60 });
    expect(drover.agent('stop', { uuid: drover.uuid }).recorded).toEqual(['killed', 'recorded']);
  });

  it('does not stand in for a worker that the agent would stop, nor hold back a launch', () => {
    const drover = outbid({ mode: 'auto', target_proofs_hr: 100 });
    const other = drover.running(2);
    drover.demand(10);
    expect(drover.agent('stop', { uuid: other }).refusal.code).toBe('last_worker');
    expect(drover.agent('launch', { offer_id: 3 }).reply.status).toBe('done');
  });

  it('freezes nothing when many go, and come back, together', () => {
    const drover = new Scenario();
    const all = [1, 2, 3].map((id) => drover.boot(drover.rented(id, { bid: 0.3 })));
    const show = (status) => () => drover.list(...all.map((uuid) => drover.row(uuid, status)));
    drover.pass(20 * MINUTE, show(OUTBID));
    drover.pass(2 * MINUTE, show({ actual_status: 'loading' }));
    expect(drover.events.filter(({ type }) => /frozen|killed/.test(type))).toEqual([]);
  });
});

describe('a bid that has stopped for another reason', () => {
  it.each([
    ['a crash', { actual_status: 'exited', cur_state: 'running' }, 'machine'],
    ['a host that is offline', { actual_status: 'offline' }, 'machine'],
    ['the end of its contract', { ...OUTBID, end_date: NOON / SECOND + 61 }, null],
  ])('is killed for %s', (_, status, fault) => {
    const drover = new Bidding().working();
    drover.stays(3 * MINUTE, status);
    expect(drover.bid.outbid_at).toBeUndefined();
    expect(drover.bid.kill.fault).toBe(fault);
  });

  it('is killed for an empty account, which is blamed', () => {
    const drover = new Bidding().working();
    drover.send('market.credit', { usd: 0 });
    drover.stays(3 * MINUTE, OUTBID);
    expect(drover.bid.kill).toMatchObject({ cause: 'unhealthy', fault: 'account' });
  });

  it.each([
    [0.28, 'machine'],
    [0.4, null],
  ])('is killed for silence while it shows as running; at a floor of %d, by %s', (min_bid, by) => {
    const drover = new Bidding().working();
    drover.stays(11 * MINUTE, { min_bid });
    expect(drover.bid.kill).toMatchObject({ cause: 'unhealthy', fault: by });
  });
});

describe('a bid that falls silent while no listing comes', () => {
  it('waits for the listing that shows it outbid', () => {
    const drover = new Bidding().working();
    drover.pass(HOUR);
    expect(drover.outbid().bid).toMatchObject({ state: 'running', outbid_at: drover.now });
  });

  it('gets as long again to boot as vast.ai was unreadable, and no longer', () => {
    const drover = new Bidding();
    drover.stays(30 * MINUTE);
    drover.send('market.trouble', { status: 'unreadable', problem: 'down' });
    drover.pass(20 * MINUTE);
    drover.stays(19 * MINUTE);
    expect(drover.bid.state).toBe('launching');
    drover.stays(2 * MINUTE);
    expect(drover.bid.kill.cause).toBe('timeout');
  });

  it('is not taken for stalled when it is heard again', () => {
    const drover = new Bidding().working();
    const other = drover.running(2);
    let proofs_done = 0;
    const othersWork = () => [drover.demand(9), drover.beat(other, { proofs_done: ++proofs_done })];
    const heard = () => [othersWork(), drover.beat(drover.uuid, { proofs_done: 0 })];
    drover.pass(MINUTE, heard);
    drover.pass(2 * HOUR, othersWork);
    drover.pass(59 * MINUTE, heard);
    expect(drover.bid.state).toBe('running');
    drover.pass(2 * MINUTE, heard);
    expect(drover.bid.kill.reason).toMatch('completed nothing');
  });

  it('waits no longer than outbid_timeout_s', () => {
    const drover = new Bidding({ outbid_timeout_s: 600 }).working();
    drover.pass(21 * MINUTE);
    expect(drover.bid.kill).toMatchObject({ cause: 'unhealthy', fault: null });
  });
});

describe('a bid that resumes', () => {
  it('is the same record, and takes work once its prover is up', () => {
    const drover = outbid();
    drover.stays(HOUR, OUTBID);
    const { uuid, runner_id } = drover.bid;
    drover.stays(3 * MINUTE, { actual_status: 'exited', cur_state: 'running', ssh_cmd: 'new' });
    expect([drover.capacity, drover.bid.rental.ssh_cmd]).toEqual([[0, 65], 'new']);

    const again = [
      drover.send('worker.register', { ...own(uuid), label: 'C.1' }),
      drover.send('worker.bench_done', { ...own(uuid), rate: 1 }),
    ];
    expect(again).toMatchObject([{ reply: { uuid, runner_id } }, { reply: { passed: true } }]);
    expect(drover.beat(uuid).recorded).toContain('restarted');
    expect(drover.capacity).toEqual([65, 65]);
  });

  it('has bench_timeout_s to start its prover, while it is heard', () => {
    const drover = outbid({ bench_timeout_s: 1800 });
    const starting = () => [drover.beat(drover.uuid, { prover_up: false }), drover.show()];
    drover.pass(29 * MINUTE, starting);
    expect(drover.bid).toMatchObject({ state: 'running', restarting: true });
    drover.pass(3 * MINUTE, starting);
    expect(drover.bid.kill).toMatchObject({ cause: 'unhealthy', fault: 'machine' });
  });

  it.each([
    ['running', {}],
    ['killed', OUTBID],
  ])('or not, while Drover is away past outbid_timeout_s, is then %s', (state, status) => {
    const drover = outbid({ outbid_timeout_s: 600 });
    drover.outage(HOUR);
    drover.pass(MINUTE);
    drover.stays(MINUTE, status);
    expect(drover.bid.state).toBe(state);
  });

  it('is killed if it stays silent', () => {
    const drover = outbid();
    drover.stays(11 * MINUTE);
    expect(drover.bid.kill).toMatchObject({ cause: 'unhealthy', fault: 'machine' });
  });

  it('is believed, and billed, by its heartbeats while the rows lag', () => {
    const drover = outbid();
    const from = drover.now;
    drover.pass(HOUR, () => [drover.beat(drover.uuid), drover.show(OUTBID)]);
    expect(drover.events.filter(({ type }) => type.endsWith('.outbid'))).toHaveLength(1);
    expect(takesWork(drover.bid)).toBe(true);
    expect(billOf(drover.bid, drover.now, from).total).toBeCloseTo(0.35);
  });

  it('is not resumed by a listing from before it was outbid', () => {
    const drover = outbid();
    drover.send('market.listing', { started_at: NOON, rentals: [drover.row(drover.uuid)] });
    expect(isOutbid(drover.bid)).toBe(true);
  });

  it('has not been idle meanwhile', () => {
    const drover = new Bidding().working();
    drover.beat(drover.uuid, { busy: false });
    drover.stays(HOUR, OUTBID);
    drover.beat(drover.uuid, { busy: false });
    const { idle_since, usage } = drover.observed.worker_health.get(drover.uuid);
    expect([idle_since, usage.idle_s]).toEqual([drover.now, 0]);
  });
});

describe('a bid that is outbid before it runs', () => {
  it('was never billed for its GPUs if vast.ai made it stopped, and is no failed launch', () => {
    const drover = new Scenario();
    const { uuid } = drover.launch(1, { bid: 0.3 }).reply;
    drover.create(uuid, { status: 'stopped', vast_id: 1 });
    drover.pass(HOUR, () => drover.list(drover.row(uuid, { ...OUTBID, actual_status: null })));
    expect(isOutbid(drover.instance(uuid))).toBe(true);
    expect(billOf(drover.instance(uuid), drover.now).total).toBeCloseTo(0.05);
    expect(drover.fleet.launches.failures_in_a_row).toBe(0);
  });

  it('gets a whole deadline when it resumes, and the wait is no part of its boot', () => {
    const drover = new Bidding({ register_timeout_s: 900 });
    drover.stays(10 * MINUTE, { actual_status: 'loading' });
    drover.stays(HOUR, OUTBID);
    drover.stays(10 * MINUTE, { actual_status: 'loading' });
    drover.boot(drover.uuid);
    expect(drover.events.at(-1).data.boot_s).toBe(1200);
  });
});

it('a bid that the log has lost is adopted as one', () => {
  const drover = new Scenario();
  const uuid = '00000000-0000-4000-8000-999999999999';
  drover.list(rental(9, { ...BID, ...OUTBID, label: rentalLabel('test', uuid) }));
  expect(drover.instance(uuid)).toMatchObject({ bid: 0.3, dph: 0.35, outbid_at: NOON });
});
