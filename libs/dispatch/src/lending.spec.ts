import { alertsFor, jobLentUnder, listJobs, startDownload, takeBackUnheard } from '.';
import { JOIN, LEGACY, OWN } from '../../fleet/src/testing/scenario';
import { Desk, proof } from './testing/desk';

const ids = (count, prefix = 'porep') => Array.from({ length: count }, (_, n) => `${prefix}-${n}`);
const alertsOf = (desk) => alertsFor(desk.queue, desk.context);

describe('a call', () => {
  it('waits through an empty fleet, as demand, and then gets its proof', () => {
    const desk = new Desk();
    desk.call('porep-1');
    desk.wait(3 * 3600);
    expect(desk.answers).toEqual([]);
    expect(desk.figures.calls[0]).toMatchObject({ waiting: 1, oldest_wait_s: 3 * 3600 });

    desk.work(desk.running(1), proof(7));
    expect(desk.answersTo('porep-1')).toMatchObject([{ ...proof(7), waited_ms: 3 * 3600_000 }]);
  });

  it('keeps its age when it is sent again', () => {
    const desk = new Desk();
    desk.call('porep-old');
    desk.wait(60);
    desk.hangUp('porep-old');
    desk.call('porep-new', 'porep-old');
    expect(desk.takeAll(desk.running(1))).toEqual(['porep-old', 'porep-new']);
  });

  it('keeps its loan when it is sent again', () => {
    const desk = new Desk();
    const [first, second] = desk.workers(2);
    desk.call('porep-1');
    desk.take(first);
    desk.hangUp('porep-1');
    desk.call('porep-1');
    expect(desk.take(second)).toBeNull();
    desk.report(first, 'porep-1');
    expect(desk.answersTo('porep-1')).toMatchObject([proof()]);
  });

  it('is not lent once Curio has hung up', () => {
    const desk = new Desk();
    desk.call('porep-1');
    desk.hangUp('porep-1');
    expect(desk.take(desk.running(1))).toBeNull();
  });

  it.each([
    [3500, [proof()], 'done'],
    [3700, [], 'waiting'],
  ])('gets a proof that nobody received, once, and %i s later %#', (seconds, answers, state) => {
    const desk = new Desk();
    const worker = desk.running(1);
    desk.call('porep-1');
    desk.take(worker);
    desk.hangUp('porep-1');
    desk.report(worker, 'porep-1');
    desk.wait(seconds);

    desk.call('porep-1');
    expect(desk.job('porep-1').state).toBe(state);
    desk.call('porep-1');
    expect(desk.answersTo('porep-1')).toMatchObject(answers);
  });

  it.each([
    ['wdpost-1', {}, /no PoSt/],
    ['porep-1', { sector_size: 64 * 2 ** 30 }, /only sectors of 32 GiB/],
    ['ps-snap-1', {}, /proof_kinds=porep,snap/],
  ])('is refused at once if it is %s %j', (id, more, reason) => {
    expect(new Desk().refusalOf(id, more)).toMatch(reason);
    expect(new Desk({ proof_kinds: 'porep,snap' }).refusalOf('ps-snap-1')).toBeNull();
  });
});

describe('the order', () => {
  it("puts the market's earlier deadline first", () => {
    const desk = new Desk();
    desk.call('porep-own');
    desk.wait(60);
    desk.call('ps-porep-sold');
    expect(desk.takeAll(desk.running(1))).toEqual(['ps-porep-sold', 'porep-own']);
  });

  it('puts own work first when not all can be met', () => {
    const desk = new Desk({ wait_slo_s: 3000 });
    desk.call(...ids(60, 'ps-porep'), 'porep-own');
    expect(desk.take(desk.running(1))).toBe('porep-own');
  });
});

describe('who gets a job', () => {
  it('is a worker with a free slot, of three for each GPU', () => {
    const desk = new Desk();
    desk.quote(2, { num_gpus: 2 });
    const [single, double] = [desk.running(1), desk.running(2)];
    desk.call(...ids(20));
    expect([desk.takeAll(single).length, desk.takeAll(double).length]).toEqual([3, 6]);
  });

  it('is no worker that boots, drains, has no token or finds its own work', () => {
    const desk = new Desk();
    const [booting, draining] = [desk.rented(1), desk.running(2)];
    desk.send('operator.drain', { uuid: draining });
    const others = [desk.joined('a', LEGACY), desk.joined('b', JOIN, { mode: 'custom' })];
    desk.call('porep-1');
    expect([booting, draining, ...others].flatMap((uuid) => desk.takeAll(uuid))).toEqual([]);
  });

  it('is an own machine before a rental, and then the one with least to do', () => {
    const desk = new Desk();
    const [busy, idle] = desk.workers(2);
    const own = desk.joined('ours', OWN);
    desk.call('porep-0');
    desk.take(busy);
    for (const uuid of [busy, idle, own]) desk.ask(uuid);
    desk.call('porep-1', 'porep-2');
    expect(['porep-1', 'porep-2'].map((id) => desk.job(id).loan.uuid)).toEqual([own, idle]);
  });

  it("is, for the operator's Snap, only an own machine, and the join token makes none", () => {
    const desk = new Desk({ proof_kinds: 'porep,snap' });
    const strangers = [desk.running(1), desk.joined('joined', JOIN)];
    desk.call('snap-1', 'ps-snap-1');
    expect(strangers.flatMap((uuid) => desk.takeAll(uuid))).toEqual(['ps-snap-1']);
    expect(desk.figures.calls).toContainEqual(
      expect.objectContaining({ kind: 'snap', market: false, waiting: 1, for_rentals: false }),
    );
    expect(alertsOf(desk).no_worker_for_job).toMatch(/snap-1 waits.*DROVER_OWN_TOKEN/);

    const own = desk.joined('ours', OWN);
    expect(alertsOf(desk).no_worker_for_job).toBeNull();
    expect(desk.takeAll(own)).toEqual(['snap-1']);
  });

  it('is one more machine, if those that run may not take it', () => {
    const desk = new Desk();
    desk.call('porep-1');
    expect(desk.figures.need_machine).toBe(0);
    desk.joined('finds-its-own', JOIN, { mode: 'custom' });
    expect(desk.figures.need_machine).toBe(1);
    desk.running(1);
    expect(desk.figures.need_machine).toBe(0);
  });

  it('is, with snap_on_rentals, a rental that has the parameters', () => {
    const desk = new Desk({ snap_on_rentals: true });
    const without = desk.running(1);
    desk.configure({ proof_kinds: 'porep,snap' });
    desk.call('snap-1');
    expect([desk.take(without), desk.take(desk.running(2))]).toEqual([null, 'snap-1']);
  });
});

describe('a loan', () => {
  function lent() {
    const desk = new Desk();
    const [holder, other] = desk.workers(2);
    desk.call('porep-1');
    return { desk, holder, other, secret: desk.ask(holder) };
  }

  it("is out of reach without both its worker's uuid and its secret, which no view shows", () => {
    const { desk, holder, other, secret } = lent();
    for (const [uuid, guess] of [
      [other, secret],
      [holder, 'a guess'],
    ]) {
      expect(startDownload(desk.queue, uuid, guess)).toBeNull();
      desk.report(uuid, 'porep-1', proof(), guess);
    }
    expect(desk.answers).toEqual([]);
    expect(JSON.stringify(listJobs(desk.queue, { limit: 9 }, desk.context))).not.toContain(secret);
  });

  it('is downloaded three times at most', () => {
    const { desk, holder, secret } = lent();
    const download = () => (desk.queue &&= startDownload(desk.queue, holder, secret)) !== null;
    expect([download(), download(), download(), download()]).toEqual([true, true, true, false]);
  });

  it('is taken back, and is no attempt, if its worker never heard of it', () => {
    const { desk, holder, secret } = lent();
    desk.apply((queue, context) => takeBackUnheard(queue, holder, secret, context));
    expect(desk.job('porep-1')).toMatchObject({ state: 'waiting', attempts: [] });
  });

  it('is taken back after a minute, if its worker does not fetch it', () => {
    const { desk, holder, other, secret } = lent();
    desk.wait(120);
    expect(jobLentUnder(desk.queue, holder, secret)).toBeUndefined();
    expect(desk.take(other)).toBe('porep-1');
  });

  it('is finished by a draining worker, which is then destroyed', () => {
    const desk = new Desk();
    const uuid = desk.running(1);
    desk.call('porep-1', 'porep-2');
    desk.take(uuid);
    desk.send('operator.drain', { uuid });
    desk.wait(300);
    expect(desk.stateOf(uuid)).toBe('draining');

    desk.report(uuid, 'porep-1');
    desk.wait(30);
    expect(desk.killOf(uuid)).toMatchObject({ cause: 'scaled_down' });
    expect(desk.answers).toMatchObject([['porep-1', proof()]]);
  });
});

describe("Curio's limits", () => {
  it('show in a queue that keeps coming back to one length', () => {
    const desk = new Desk();
    const worker = desk.running(1);
    desk.call(...ids(4));
    expect(desk.figures.full).toBe(false);
    for (const id of ids(5, 'porep-more')) {
      desk.work(worker);
      desk.call(id);
    }
    expect(desk.figures).toMatchObject({ full: true, peak_gpus: 2 });
  });

  it("show in ten calls, which is MaxPending's default, until some are done", () => {
    const desk = new Desk();
    desk.call(...ids(10));
    expect(desk.figures.full).toBe(true);
    desk.work(desk.running(1));
    expect(desk.figures.full).toBe(false);
  });

  it("show in the calls' timeout", () => {
    const desk = new Desk();
    desk.callWithin(1_799_994, 'porep-1');
    expect(desk.figures.call_timeout_s).toBe(1800);
  });
});
