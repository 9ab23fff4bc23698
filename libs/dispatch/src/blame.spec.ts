import { rateOf } from '@drover/fleet';
import { alertsFor, excuse, loanReport } from '.';
import { OWN } from '../../fleet/src/testing/scenario';
import { Desk, proof } from './testing/desk';

const ERROR = { error: 'CUDA error' };
const SETTLE_S = 330;

describe("a worker's failure", () => {
  it.each([
    ['is killed', (desk, uuid) => (desk.send('operator.kill', { uuid }), desk.wait(1)), 'lost'],
    ['falls silent', (desk, uuid) => (desk.silent.add(uuid), desk.wait(400)), 'lost'],
    ['loses its daemon', (desk, uuid) => desk.report(uuid, 'porep-1', { lost: 'gone' }), 'lost'],
    ['answers with an error', (desk, uuid) => desk.report(uuid, 'porep-1', ERROR), 'error'],
    ['sends a short proof', (desk, uuid) => desk.report(uuid, 'porep-1', proof(1, 192)), 'error'],
    ['passes job_timeout_s', (desk) => desk.wait(1000), 'timeout'],
  ])("is not Curio's, when it %s", (_, fail, outcome) => {
    const desk = new Desk();
    const [bad, good] = desk.workers(2);
    desk.call('porep-1');
    desk.take(bad);
    fail(desk, bad);
    expect(desk.job('porep-1').attempts).toMatchObject([{ uuid: bad, outcome }]);

    desk.take(good);
    desk.report(bad, 'porep-1', proof(6));
    desk.report(good, 'porep-1', proof(7));
    expect(desk.answersTo('porep-1')).toMatchObject([proof(7)]);
  });

  it('is no timeout while no answer could have come through', () => {
    const desk = new Desk();
    desk.call('porep-1');
    desk.take(desk.running(1));
    desk.outage(3600_000);
    desk.wait(60);
    expect(desk.job('porep-1').state).toBe('proving');
  });

  it.each([
    ['for an hour', () => undefined, 1],
    ['unless Drover was away', (desk) => desk.outage(600_000), 0],
    [
      'unless it was cut off',
      (desk, uuid) => (desk.silent.add(uuid), desk.wait(400), desk.silent.clear()),
      0,
    ],
  ])('is to ask for no job %s', (_, meanwhile, absent) => {
    const desk = new Desk();
    const uuid = desk.running(1);
    desk.wait(1800);
    meanwhile(desk, uuid);
    desk.wait(1830);
    expect(desk.stateOf(uuid)).toBe('running');
    expect(loanReport(desk.queue, desk.context).absent).toHaveLength(absent);
  });

  it('reaches Curio after three machines, cleaned and capped, and blames none of them', () => {
    const desk = new Desk();
    const workers = desk.workers(3);
    for (const id of ['porep-1', 'porep-2', 'porep-3', 'porep-4']) {
      desk.call(id);
      desk.wait(30);
      for (const uuid of workers) {
        expect(desk.answersTo(id)).toEqual([]);
        desk.work(uuid, { error: `\x1b[2Jbad\r\n\u202einput${'!'.repeat(5000)}` });
      }
    }
    const [{ error }] = desk.answersTo('porep-4');
    expect(error).toMatch(
      /^It failed on three machines. The last said: \[2Jbad input!{285}\.\.\.$/,
    );
    desk.wait(SETTLE_S);
    expect(workers.map(desk.stateOf)).toEqual(['running', 'running', 'running']);
  });

  it('holds the call when nobody is left to try, as demand for another machine', () => {
    const desk = new Desk();
    const only = desk.running(1);
    desk.call('porep-1');
    desk.work(only, ERROR);
    expect([desk.take(only), desk.answers, desk.figures.need_machine]).toEqual([null, [], 1]);

    desk.running(2);
    expect(desk.figures.need_machine).toBe(0);
  });

  it("sends Curio's next attempt to a machine that has not had it, and blames by that", () => {
    const desk = new Desk();
    const [good, ...broken] = desk.workers(4);
    for (const id of ['porep-1', 'porep-2', 'porep-3']) {
      desk.call(id);
      for (const uuid of broken) desk.work(uuid, ERROR);
      desk.call(id);
      expect(broken.map((uuid) => desk.take(uuid))).toEqual([null, null, null]);
      desk.work(good);
      expect(desk.answersTo(id)).toMatchObject([{ error: expect.any(String) }, proof()]);
    }
    desk.wait(SETTLE_S);
    expect(broken.map((uuid) => desk.killOf(uuid)?.cause)).toEqual(Array(3).fill('unhealthy'));
  });

  it('rents nothing more for an input that has failed on three, and tries it again after a rest', () => {
    const desk = new Desk();
    const workers = desk.workers(3);
    desk.call('porep-1');
    for (const uuid of workers) desk.work(uuid, ERROR);
    desk.call('porep-1');
    expect([desk.take(workers[0]), desk.figures.need_machine]).toEqual([null, 0]);
    desk.wait(900);
    desk.work(workers[0], ERROR);
    expect(desk.answersTo('porep-1')).toHaveLength(2);
  });

  it('rents for a job that three have had, if no worker that is left will try it again', () => {
    const desk = new Desk();
    const [first, second, suspect] = desk.workers(3);
    desk.call('porep-1');
    for (const uuid of [first, second]) desk.work(uuid, ERROR);
    desk.work(suspect);
    desk.call('porep-1');
    expect(desk.figures.need_machine).toBe(0);
    for (const uuid of [first, second]) desk.send('operator.kill', { uuid });
    expect(desk.figures.need_machine).toBe(1);
  });

  it('leaves it one job at a time, until it proves one', () => {
    const desk = new Desk();
    const uuid = desk.running(1);
    desk.call(...[1, 2, 3, 4, 5, 6].map((n) => `porep-${n}`));
    desk.work(uuid, ERROR);
    expect(desk.takeAll(uuid)).toEqual(['porep-2']);
    desk.report(uuid, 'porep-2');
    expect(desk.takeAll(uuid)).toHaveLength(3);
  });

  function failThenProve(desk, bad, good, results) {
    for (const [index, result] of results.entries()) {
      desk.call(`porep-${index}`);
      desk.work(bad, result);
      desk.work(good);
    }
  }

  it('kills it after three in a row that others prove, once those proofs have settled', () => {
    const desk = new Desk();
    const [bad, good] = desk.workers(2);
    failThenProve(desk, bad, good, [ERROR, ERROR, ERROR]);
    desk.wait(60);
    expect(desk.stateOf(bad)).toBe('running');
    desk.wait(SETTLE_S);
    expect(desk.killOf(bad)).toMatchObject({ cause: 'unhealthy', fault: 'machine' });
  });

  it('does not, if it proved one in between', () => {
    const desk = new Desk();
    const [bad, good] = desk.workers(2);
    failThenProve(desk, bad, good, [ERROR, ERROR, proof(), ERROR, ERROR]);
    desk.wait(SETTLE_S);
    expect(desk.stateOf(bad)).toBe('running');
  });

  it('only suspends an own machine, until an operator takes it back', () => {
    const desk = new Desk();
    const own = desk.joined('ours', OWN);
    failThenProve(desk, own, desk.running(1), [ERROR, ERROR, ERROR]);
    desk.wait(SETTLE_S);
    desk.call('porep-next');
    expect([desk.stateOf(own), desk.take(own)]).toEqual(['running', null]);
    expect(desk.alerts()).toContain('worker_suspended');

    desk.send('operator.take_back', { uuid: own });
    expect(desk.take(own)).toBe('porep-next');
  });
});

describe('a job that comes back', () => {
  /** Curio is given the suspect's proof, and sends the job again. */
  function comesBack(desk, suspect, id) {
    desk.call(id);
    expect(desk.work(suspect, proof(6))).toBe(id);
    desk.call(id);
  }

  function forges(desk, forger, honest, id) {
    comesBack(desk, forger, id);
    desk.work(honest, proof(7));
    desk.wait(SETTLE_S);
  }

  it('is never answered with the same proof, and its worker gets one other job at a time', () => {
    const desk = new Desk();
    const [suspect] = desk.workers(2);
    comesBack(desk, suspect, 'porep-1');
    expect(desk.answersTo('porep-1')).toHaveLength(1);

    desk.call('porep-2', 'porep-3', 'porep-4');
    expect(desk.takeAll(suspect)).toEqual(['porep-2']);
    desk.report(suspect, 'porep-2');
    expect(desk.takeAll(suspect)).toEqual([]);
    desk.wait(SETTLE_S);
    expect(desk.takeAll(suspect)).toEqual(expect.arrayContaining(['porep-3', 'porep-4']));
  });

  it("is a strike only when another machine's proof settles", () => {
    const desk = new Desk();
    const [suspect, honest] = desk.workers(2);
    comesBack(desk, suspect, 'porep-1');
    desk.wait(SETTLE_S);
    desk.work(honest);
    expect(desk.fleet.strikes).toEqual([]);
    desk.wait(SETTLE_S);
    expect([desk.fleet.strikes.length, desk.stateOf(suspect)]).toEqual([1, 'running']);
  });

  it('twice in a day kills its worker, and no machine of that host is rented', () => {
    const desk = new Desk();
    const [forger, honest] = desk.workers(2);
    for (const id of ['porep-1', 'porep-2']) forges(desk, forger, honest, id);
    expect(desk.killOf(forger)).toMatchObject({ cause: 'bad_host' });

    desk.quote(91, { host_id: 8 });
    expect([desk.launch(90).refusal?.code, desk.launch(91).refusal]).toEqual([
      'banned_machine',
      undefined,
    ]);
  });

  it('twice in two days does not', () => {
    const desk = new Desk({ heartbeat_timeout_s: 6000 });
    const [suspect, honest] = desk.workers(2);
    forges(desk, suspect, honest, 'porep-1');
    for (let round = 0; round < 50; round++) {
      for (const uuid of [suspect, honest]) desk.take(uuid);
      desk.wait(1800);
    }
    forges(desk, suspect, honest, 'porep-2');
    expect([desk.fleet.strikes.length, desk.stateOf(suspect)]).toEqual([1, 'running']);
  });

  it("is no strike if Curio's history gives another cause", () => {
    const desk = new Desk();
    const [suspect, honest] = desk.workers(2);
    comesBack(desk, suspect, 'porep-1');
    const [{ job, attempt }] = desk.questions;
    desk.apply((queue) => excuse(queue, job, attempt, 'a failed write'));
    desk.work(honest);
    desk.wait(SETTLE_S);
    expect(desk.fleet.strikes).toEqual([]);
  });

  it('with a cause does not shield the next machine', () => {
    const desk = new Desk();
    const [unlucky, forger, honest] = desk.workers(3);
    comesBack(desk, unlucky, 'porep-1');
    const [{ job, attempt }] = desk.questions;
    desk.apply((queue) => excuse(queue, job, attempt, 'a failed write'));
    desk.work(forger);
    desk.call('porep-1');
    desk.work(honest);
    desk.wait(SETTLE_S);
    expect(desk.fleet.strikes).toMatchObject([
      { against: String(desk.instance(forger).machine_id) },
    ]);
  });

  it('after it has settled keeps its age, goes to another machine, and blames nobody', () => {
    const desk = new Desk();
    const [first, second] = desk.workers(2);
    desk.call('porep-1');
    const { received_at } = desk.job('porep-1');
    desk.work(first);
    desk.wait(SETTLE_S);
    desk.take(second);
    desk.call('porep-1');
    expect([desk.take(first), desk.work(second)]).toEqual([null, 'porep-1']);
    desk.wait(SETTLE_S);
    expect([desk.job('porep-1').received_at, desk.fleet.strikes]).toEqual([received_at, []]);
  });

  it('from two machines blames nobody, and raises an alert', () => {
    const desk = new Desk();
    const [first, second, third] = desk.workers(3);
    comesBack(desk, first, 'porep-1');
    desk.work(second);
    desk.call('porep-1');
    desk.work(third);
    desk.wait(SETTLE_S);
    expect(desk.fleet.strikes).toEqual([]);
    expect(alertsFor(desk.queue, desk.context).jobs_come_back).toMatch(/likely on its side/);
  });
});

describe('speed', () => {
  it('is settled proofs over the time with work, and reaches the log by period', () => {
    const desk = new Desk();
    const uuid = desk.running(1, 500);
    for (let job = 0; job < 12; job++) {
      desk.call(`porep-${job}`);
      desk.take(uuid);
      desk.wait(90);
      desk.report(uuid, `porep-${job}`);
      desk.wait(30);
    }
    desk.wait(1500);

    const periods = desk.events.filter(({ type }) => type === 'drover.instance.results');
    expect(periods).toHaveLength(2);
    expect(desk.instance(uuid).jobs).toMatchObject({ done: 12, failed: 0 });
    expect(rateOf(desk.fleet, desk.instance(uuid))).toBeCloseTo(40);
  });

  it('counts no proof that came back', () => {
    const desk = new Desk();
    const uuid = desk.running(1);
    desk.call('porep-1');
    desk.work(uuid);
    desk.call('porep-1');
    desk.wait(1500);
    expect(desk.instance(uuid).jobs.done).toBe(0);
  });
});
