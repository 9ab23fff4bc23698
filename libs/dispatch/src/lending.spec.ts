import { alertsFor, jobLentUnder, listJobs, startDownload, takeBackUnreceived } from '.';
import { JOIN, LEGACY, OWN } from '../../fleet/src/testing/scenario';
import { DispatchScenario, proof } from './testing/scenario';

const ids = (count, prefix = 'porep') => Array.from({ length: count }, (_, n) => `${prefix}-${n}`);
const alertsOf = (scenario) => alertsFor(scenario.queue, scenario.context);

describe('a call', () => {
  it('waits through an empty fleet, as demand, and then gets its proof', () => {
    const scenario = new DispatchScenario();
    scenario.call('porep-1');
    scenario.wait(3 * 3600);
    expect(scenario.answers).toEqual([]);
    expect(scenario.figures.calls[0]).toMatchObject({ waiting: 1, oldest_wait_s: 3 * 3600 });

    scenario.work(scenario.running(1), proof(7));
    expect(scenario.answersTo('porep-1')).toMatchObject([{ ...proof(7), waited_ms: 3 * 3600_000 }]);
  });

  it('keeps its age when it is sent again', () => {
    const scenario = new DispatchScenario();
    scenario.call('porep-old');
    scenario.wait(60);
    scenario.hangUp('porep-old');
    scenario.call('porep-new', 'porep-old');
    expect(scenario.takeAll(scenario.running(1))).toEqual(['porep-old', 'porep-new']);
  });

  it('keeps its loan when it is sent again', () => {
    const scenario = new DispatchScenario();
    const [first, second] = scenario.workers(2);
    scenario.call('porep-1');
    scenario.take(first);
    scenario.hangUp('porep-1');
    scenario.call('porep-1');
    expect(scenario.take(second)).toBeNull();
    scenario.report(first, 'porep-1');
    expect(scenario.answersTo('porep-1')).toMatchObject([proof()]);
  });

  it('is not lent once Curio has hung up', () => {
    const scenario = new DispatchScenario();
    scenario.call('porep-1');
    scenario.hangUp('porep-1');
    expect(scenario.take(scenario.running(1))).toBeNull();
  });

  it.each([
    [3500, [proof()], 'done'],
    [3700, [], 'waiting'],
  ])('gets a proof that nobody received, once, and %i s later %#', (seconds, answers, state) => {
    const scenario = new DispatchScenario();
    const worker = scenario.running(1);
    scenario.call('porep-1');
    scenario.take(worker);
    scenario.hangUp('porep-1');
    scenario.report(worker, 'porep-1');
    scenario.wait(seconds);

    scenario.call('porep-1');
    expect(scenario.job('porep-1').state).toBe(state);
    scenario.call('porep-1');
    expect(scenario.answersTo('porep-1')).toMatchObject(answers);
  });

  it.each([
    ['wdpost-1', {}, /no PoSt/],
    ['porep-1', { sector_size: 64 * 2 ** 30 }, /only sectors of 32 GiB/],
    ['ps-snap-1', {}, /proof_kinds=porep,snap/],
  ])('is refused at once if it is %s %j', (id, more, reason) => {
    expect(new DispatchScenario().refusalOf(id, more)).toMatch(reason);
    expect(new DispatchScenario({ proof_kinds: 'porep,snap' }).refusalOf('ps-snap-1')).toBeNull();
  });
});

describe('the order', () => {
  it("puts the market's earlier deadline first", () => {
    const scenario = new DispatchScenario();
    scenario.call('porep-own');
    scenario.wait(60);
    scenario.call('ps-porep-sold');
    expect(scenario.takeAll(scenario.running(1))).toEqual(['ps-porep-sold', 'porep-own']);
  });

  it('puts own work first when not all can be met', () => {
    const scenario = new DispatchScenario({ wait_slo_s: 3000 });
    scenario.call(...ids(60, 'ps-porep'), 'porep-own');
    expect(scenario.take(scenario.running(1))).toBe('porep-own');
  });
});

describe('who gets a job', () => {
  it('is a worker with a free slot, of three for each GPU', () => {
    const scenario = new DispatchScenario();
    scenario.quote(2, { num_gpus: 2 });
    const [single, double] = [scenario.running(1), scenario.running(2)];
    scenario.call(...ids(20));
    expect([scenario.takeAll(single).length, scenario.takeAll(double).length]).toEqual([3, 6]);
  });

  it('is no worker that boots, drains, has no token or finds its own work', () => {
    const scenario = new DispatchScenario();
    const [booting, draining] = [scenario.rented(1), scenario.running(2)];
    scenario.send('operator.drain', { uuid: draining });
    const others = [scenario.joined('a', LEGACY), scenario.joined('b', JOIN, { mode: 'custom' })];
    scenario.call('porep-1');
    expect([booting, draining, ...others].flatMap((uuid) => scenario.takeAll(uuid))).toEqual([]);
  });

  it('is an own machine before a rental, and then the one with least to do', () => {
    const scenario = new DispatchScenario();
    const [busy, idle] = scenario.workers(2);
    const own = scenario.joined('ours', OWN);
    scenario.call('porep-0');
    scenario.take(busy);
    for (const uuid of [busy, idle, own]) scenario.ask(uuid);
    scenario.call('porep-1', 'porep-2');
    expect(['porep-1', 'porep-2'].map((id) => scenario.job(id).loan.uuid)).toEqual([own, idle]);
  });

  it("is, for the operator's Snap, only an own machine, and the join token makes none", () => {
    const scenario = new DispatchScenario({ proof_kinds: 'porep,snap' });
    const strangers = [scenario.running(1), scenario.joined('joined', JOIN)];
    scenario.call('snap-1', 'ps-snap-1');
    expect(strangers.flatMap((uuid) => scenario.takeAll(uuid))).toEqual(['ps-snap-1']);
    expect(scenario.figures.calls).toContainEqual(
      expect.objectContaining({ kind: 'snap', market: false, waiting: 1, for_rentals: false }),
    );
    expect(alertsOf(scenario).no_worker_for_job).toMatch(/snap-1 waits.*DROVER_OWN_TOKEN/);

    const own = scenario.joined('ours', OWN);
    expect(alertsOf(scenario).no_worker_for_job).toBeNull();
    expect(scenario.takeAll(own)).toEqual(['snap-1']);
  });

  it('is one more machine, if those that run may not take it', () => {
    const scenario = new DispatchScenario();
    scenario.call('porep-1');
    expect(scenario.figures.need_machine).toBe(0);
    scenario.joined('finds-its-own', JOIN, { mode: 'custom' });
    expect(scenario.figures.need_machine).toBe(1);
    scenario.running(1);
    expect(scenario.figures.need_machine).toBe(0);
  });

  it('is, with snap_on_rentals, a rental that has the parameters', () => {
    const scenario = new DispatchScenario({ snap_on_rentals: true });
    const without = scenario.running(1);
    scenario.configure({ proof_kinds: 'porep,snap' });
    scenario.call('snap-1');
    expect([scenario.take(without), scenario.take(scenario.running(2))]).toEqual([null, 'snap-1']);
  });
});

describe('a loan', () => {
  function lent() {
    const scenario = new DispatchScenario();
    const [holder, other] = scenario.workers(2);
    scenario.call('porep-1');
    return { scenario, holder, other, secret: scenario.ask(holder) };
  }

  it("is out of reach without both its worker's uuid and its secret, which no view shows", () => {
    const { scenario, holder, other, secret } = lent();
    for (const [uuid, guess] of [
      [other, secret],
      [holder, 'a guess'],
    ]) {
      expect(startDownload(scenario.queue, uuid, guess)).toBeNull();
      scenario.report(uuid, 'porep-1', proof(), guess);
    }
    expect(scenario.answers).toEqual([]);
    expect(JSON.stringify(listJobs(scenario.queue, { limit: 9 }, scenario.context))).not.toContain(
      secret,
    );
  });

  it('is downloaded three times at most', () => {
    const { scenario, holder, secret } = lent();
    const download = () =>
      (scenario.queue &&= startDownload(scenario.queue, holder, secret)) !== null;
    expect([download(), download(), download(), download()]).toEqual([true, true, true, false]);
  });

  it('is taken back, and is no attempt, if its worker never heard of it', () => {
    const { scenario, holder, secret } = lent();
    scenario.apply((queue, context) => takeBackUnreceived(queue, holder, secret, context));
    expect(scenario.job('porep-1')).toMatchObject({ state: 'waiting', attempts: [] });
  });

  it('is taken back after a minute, if its worker does not fetch it', () => {
    const { scenario, holder, other, secret } = lent();
    scenario.wait(120);
    expect(jobLentUnder(scenario.queue, holder, secret)).toBeUndefined();
    expect(scenario.take(other)).toBe('porep-1');
  });

  it('is finished by a draining worker, which is then destroyed', () => {
    const scenario = new DispatchScenario();
    const uuid = scenario.running(1);
    scenario.call('porep-1', 'porep-2');
    scenario.take(uuid);
    scenario.send('operator.drain', { uuid });
    scenario.wait(300);
    expect(scenario.stateOf(uuid)).toBe('draining');

    scenario.report(uuid, 'porep-1');
    scenario.wait(30);
    expect(scenario.killOf(uuid)).toMatchObject({ cause: 'scaled_down' });
    expect(scenario.answers).toMatchObject([['porep-1', proof()]]);
  });
});

describe("Curio's limits", () => {
  it('show in a queue that keeps coming back to one length', () => {
    const scenario = new DispatchScenario();
    const worker = scenario.running(1);
    scenario.call(...ids(4));
    expect(scenario.figures.full).toBe(false);
    for (const id of ids(5, 'porep-more')) {
      scenario.work(worker);
      scenario.call(id);
    }
    expect(scenario.figures).toMatchObject({ full: true, peak_gpus: 2 });
  });

  it("show in ten calls, which is MaxPending's default, until some are done", () => {
    const scenario = new DispatchScenario();
    scenario.call(...ids(10));
    expect(scenario.figures.full).toBe(true);
    scenario.work(scenario.running(1));
    expect(scenario.figures.full).toBe(false);
  });

  it("show in the calls' timeout", () => {
    const scenario = new DispatchScenario();
    scenario.callWithin(1_799_994, 'porep-1');
    expect(scenario.figures.call_timeout_s).toBe(1800);
  });
});
