import { rateOf } from '@drover/fleet';
import { alertsFor, excuse, loanReport } from '.';
import { OWN } from '../../fleet/src/testing/scenario';
import { OUTBID } from '../../fleet/src/testing/samples';
import { DispatchScenario, proof } from './testing/scenario';

const ERROR = { error: 'CUDA error' };
const SETTLE_S = 330;

describe("a worker's failure", () => {
  it.each([
    [
      'is killed',
      (scenario, uuid) => (scenario.send('operator.kill', { uuid }), scenario.wait(1)),
      'lost',
    ],
    ['falls silent', (scenario, uuid) => (scenario.silent.add(uuid), scenario.wait(400)), 'lost'],
    [
      'loses its daemon',
      (scenario, uuid) => scenario.report(uuid, 'porep-1', { lost: 'gone' }),
      'lost',
    ],
    ['answers with an error', (scenario, uuid) => scenario.report(uuid, 'porep-1', ERROR), 'error'],
    [
      'sends a short proof',
      (scenario, uuid) => scenario.report(uuid, 'porep-1', proof(1, 192)),
      'error',
    ],
    ['passes job_timeout_s', (scenario) => scenario.wait(1000), 'timeout'],
  ])("is not Curio's, when it %s", (_, fail, outcome) => {
    const scenario = new DispatchScenario();
    const [bad, good] = scenario.workers(2);
    scenario.call('porep-1');
    scenario.take(bad);
    fail(scenario, bad);
    expect(scenario.job('porep-1').attempts).toMatchObject([{ uuid: bad, outcome }]);

    scenario.take(good);
    scenario.report(bad, 'porep-1', proof(6));
    scenario.report(good, 'porep-1', proof(7));
    expect(scenario.answersTo('porep-1')).toMatchObject([proof(7)]);
  });

  it('is no timeout while no answer could have come through', () => {
    const scenario = new DispatchScenario();
    scenario.call('porep-1');
    scenario.take(scenario.running(1));
    scenario.outage(3600_000);
    scenario.wait(60);
    expect(scenario.job('porep-1').state).toBe('proving');
  });

  it.each([
    ['for an hour', () => undefined, 1],
    ['unless Drover was away', (scenario) => scenario.outage(600_000), 0],
    [
      'unless it was cut off',
      (scenario, uuid) => (scenario.silent.add(uuid), scenario.wait(400), scenario.silent.clear()),
      0,
    ],
  ])('is to ask for no job %s', (_, meanwhile, absent) => {
    const scenario = new DispatchScenario();
    const uuid = scenario.running(1);
    scenario.wait(1800);
    meanwhile(scenario, uuid);
    scenario.wait(1830);
    expect(scenario.stateOf(uuid)).toBe('running');
    expect(loanReport(scenario.queue, scenario.context).absent).toHaveLength(absent);
  });

  it('reaches Curio after three machines, cleaned and capped, and blames none of them', () => {
    const scenario = new DispatchScenario();
    const workers = scenario.workers(3);
    for (const id of ['porep-1', 'porep-2', 'porep-3', 'porep-4']) {
      scenario.call(id);
      scenario.wait(30);
      for (const uuid of workers) {
        expect(scenario.answersTo(id)).toEqual([]);
        scenario.work(uuid, { error: `\x1b[2Jbad\r\n\u202einput${'!'.repeat(5000)}` });
      }
    }
    const [{ error }] = scenario.answersTo('porep-4');
    expect(error).toMatch(
      /^It failed on three machines. The last said: \[2Jbad input!{285}\.\.\.$/,
    );
    scenario.wait(SETTLE_S);
    expect(workers.map(scenario.stateOf)).toEqual(['running', 'running', 'running']);
  });

  it('holds the call when nobody is left to try, as demand for another machine', () => {
    const scenario = new DispatchScenario();
    const only = scenario.running(1);
    scenario.call('porep-1');
    scenario.work(only, ERROR);
    expect([scenario.take(only), scenario.answers, scenario.figures.need_machine]).toEqual([
      null,
      [],
      1,
    ]);

    scenario.running(2);
    expect(scenario.figures.need_machine).toBe(0);
  });

  it("sends Curio's next attempt to a machine that has not had it, and blames by that", () => {
    const scenario = new DispatchScenario();
    const [good, ...broken] = scenario.workers(4);
    for (const id of ['porep-1', 'porep-2', 'porep-3']) {
      scenario.call(id);
      for (const uuid of broken) scenario.work(uuid, ERROR);
      scenario.call(id);
      expect(broken.map((uuid) => scenario.take(uuid))).toEqual([null, null, null]);
      scenario.work(good);
      expect(scenario.answersTo(id)).toMatchObject([{ error: expect.any(String) }, proof()]);
    }
    scenario.wait(SETTLE_S);
    expect(broken.map((uuid) => scenario.killOf(uuid)?.cause)).toEqual(Array(3).fill('unhealthy'));
  });

  it('rents nothing more for an input that has failed on three, and tries it again after a rest', () => {
    const scenario = new DispatchScenario();
    const workers = scenario.workers(3);
    scenario.call('porep-1');
    for (const uuid of workers) scenario.work(uuid, ERROR);
    scenario.call('porep-1');
    expect([scenario.take(workers[0]), scenario.figures.need_machine]).toEqual([null, 0]);
    scenario.wait(900);
    scenario.work(workers[0], ERROR);
    expect(scenario.answersTo('porep-1')).toHaveLength(2);
  });

  it('rents for a job that three have had, if no worker that is left will try it again', () => {
    const scenario = new DispatchScenario();
    const [first, second, suspect] = scenario.workers(3);
    scenario.call('porep-1');
    for (const uuid of [first, second]) scenario.work(uuid, ERROR);
    scenario.work(suspect);
    scenario.call('porep-1');
    expect(scenario.figures.need_machine).toBe(0);
    for (const uuid of [first, second]) scenario.send('operator.kill', { uuid });
    expect(scenario.figures.need_machine).toBe(1);
  });

  it('leaves it one job at a time, until it proves one', () => {
    const scenario = new DispatchScenario();
    const uuid = scenario.running(1);
    scenario.call(...[1, 2, 3, 4, 5, 6].map((n) => `porep-${n}`));
    scenario.work(uuid, ERROR);
    expect(scenario.takeAll(uuid)).toEqual(['porep-2']);
    scenario.report(uuid, 'porep-2');
    expect(scenario.takeAll(uuid)).toHaveLength(3);
  });

  function failThenProve(scenario, bad, good, results) {
    for (const [index, result] of results.entries()) {
      scenario.call(`porep-${index}`);
      scenario.work(bad, result);
      scenario.work(good);
    }
  }

  it('kills it after three in a row that others prove, once those proofs have settled', () => {
    const scenario = new DispatchScenario();
    const [bad, good] = scenario.workers(2);
    failThenProve(scenario, bad, good, [ERROR, ERROR, ERROR]);
    scenario.wait(60);
    expect(scenario.stateOf(bad)).toBe('running');
    scenario.wait(SETTLE_S);
    expect(scenario.killOf(bad)).toMatchObject({ cause: 'unhealthy', fault: 'machine' });
  });

  it('does not, if it proved one in between', () => {
    const scenario = new DispatchScenario();
    const [bad, good] = scenario.workers(2);
    failThenProve(scenario, bad, good, [ERROR, ERROR, proof(), ERROR, ERROR]);
    scenario.wait(SETTLE_S);
    expect(scenario.stateOf(bad)).toBe('running');
  });

  it('only suspends an own machine, until an operator takes it back', () => {
    const scenario = new DispatchScenario();
    const own = scenario.joined('ours', OWN);
    failThenProve(scenario, own, scenario.running(1), [ERROR, ERROR, ERROR]);
    scenario.wait(SETTLE_S);
    scenario.call('porep-next');
    expect([scenario.stateOf(own), scenario.take(own)]).toEqual(['running', null]);
    expect(scenario.alerts()).toContain('worker_suspended');

    scenario.send('operator.take_back', { uuid: own });
    expect(scenario.take(own)).toBe('porep-next');
  });
});

describe('a job that comes back', () => {
  /** Curio is given the suspect's proof, and sends the job again. */
  function comesBack(scenario, suspect, id) {
    scenario.call(id);
    expect(scenario.work(suspect, proof(6))).toBe(id);
    scenario.call(id);
  }

  function forges(scenario, forger, honest, id) {
    comesBack(scenario, forger, id);
    scenario.work(honest, proof(7));
    scenario.wait(SETTLE_S);
  }

  it('is never answered with the same proof, and its worker gets one other job at a time', () => {
    const scenario = new DispatchScenario();
    const [suspect] = scenario.workers(2);
    comesBack(scenario, suspect, 'porep-1');
    expect(scenario.answersTo('porep-1')).toHaveLength(1);

    scenario.call('porep-2', 'porep-3', 'porep-4');
    expect(scenario.takeAll(suspect)).toEqual(['porep-2']);
    scenario.report(suspect, 'porep-2');
    expect(scenario.takeAll(suspect)).toEqual([]);
    scenario.wait(SETTLE_S);
    expect(scenario.takeAll(suspect)).toEqual(expect.arrayContaining(['porep-3', 'porep-4']));
  });

  it("is a strike only when another machine's proof settles", () => {
    const scenario = new DispatchScenario();
    const [suspect, honest] = scenario.workers(2);
    comesBack(scenario, suspect, 'porep-1');
    scenario.wait(SETTLE_S);
    scenario.work(honest);
    expect(scenario.fleet.strikes).toEqual([]);
    scenario.wait(SETTLE_S);
    expect([scenario.fleet.strikes.length, scenario.stateOf(suspect)]).toEqual([1, 'running']);
  });

  it('twice in a day kills its worker, and no machine of that host is rented', () => {
    const scenario = new DispatchScenario();
    const [forger, honest] = scenario.workers(2);
    for (const id of ['porep-1', 'porep-2']) forges(scenario, forger, honest, id);
    expect(scenario.killOf(forger)).toMatchObject({ cause: 'bad_host' });

    scenario.quote(91, { host_id: 8 });
    expect([scenario.launch(90).refusal?.code, scenario.launch(91).refusal]).toEqual([
      'banned_machine',
      undefined,
    ]);
  });

  it('twice in two days does not', () => {
    const scenario = new DispatchScenario({ heartbeat_timeout_s: 6000 });
    const [suspect, honest] = scenario.workers(2);
    forges(scenario, suspect, honest, 'porep-1');
    for (let round = 0; round < 50; round++) {
      for (const uuid of [suspect, honest]) scenario.take(uuid);
      scenario.wait(1800);
    }
    forges(scenario, suspect, honest, 'porep-2');
    expect([scenario.fleet.strikes.length, scenario.stateOf(suspect)]).toEqual([1, 'running']);
  });

  it("is no strike if Curio's history gives another cause", () => {
    const scenario = new DispatchScenario();
    const [suspect, honest] = scenario.workers(2);
    comesBack(scenario, suspect, 'porep-1');
    const [{ job, attempt }] = scenario.questions;
    scenario.apply((queue) => excuse(queue, job, attempt, 'a failed write'));
    scenario.work(honest);
    scenario.wait(SETTLE_S);
    expect(scenario.fleet.strikes).toEqual([]);
  });

  it('with a cause does not shield the next machine', () => {
    const scenario = new DispatchScenario();
    const [unlucky, forger, honest] = scenario.workers(3);
    comesBack(scenario, unlucky, 'porep-1');
    const [{ job, attempt }] = scenario.questions;
    scenario.apply((queue) => excuse(queue, job, attempt, 'a failed write'));
    scenario.work(forger);
    scenario.call('porep-1');
    scenario.work(honest);
    scenario.wait(SETTLE_S);
    expect(scenario.fleet.strikes).toMatchObject([
      { against: String(scenario.instance(forger).machine_id) },
    ]);
  });

  it('after it has settled keeps its age, goes to another machine, and blames nobody', () => {
    const scenario = new DispatchScenario();
    const [first, second] = scenario.workers(2);
    scenario.call('porep-1');
    const { received_at } = scenario.job('porep-1');
    scenario.work(first);
    scenario.wait(SETTLE_S);
    scenario.take(second);
    scenario.call('porep-1');
    expect([scenario.take(first), scenario.work(second)]).toEqual([null, 'porep-1']);
    scenario.wait(SETTLE_S);
    expect([scenario.job('porep-1').received_at, scenario.fleet.strikes]).toEqual([
      received_at,
      [],
    ]);
  });

  it('from two machines blames nobody, and raises an alert', () => {
    const scenario = new DispatchScenario();
    const [first, second, third] = scenario.workers(3);
    comesBack(scenario, first, 'porep-1');
    scenario.work(second);
    scenario.call('porep-1');
    scenario.work(third);
    scenario.wait(SETTLE_S);
    expect(scenario.fleet.strikes).toEqual([]);
    expect(alertsFor(scenario.queue, scenario.context).jobs_come_back).toMatch(
      /likely on its side/,
    );
  });
});

describe('speed', () => {
  it('is settled proofs over the time with work, and reaches the log by period', () => {
    const scenario = new DispatchScenario();
    const uuid = scenario.running(1, 500);
    for (let job = 0; job < 12; job++) {
      scenario.call(`porep-${job}`);
      scenario.take(uuid);
      scenario.wait(90);
      scenario.report(uuid, `porep-${job}`);
      scenario.wait(30);
    }
    scenario.wait(1500);

    const periods = scenario.events.filter(({ type }) => type === 'drover.instance.results');
    expect(periods).toHaveLength(2);
    expect(scenario.instance(uuid).jobs).toMatchObject({ done: 12, failed: 0 });
    expect(rateOf(scenario.fleet, scenario.instance(uuid))).toBeCloseTo(40);
  });

  it('counts no proof that came back', () => {
    const scenario = new DispatchScenario();
    const uuid = scenario.running(1);
    scenario.call('porep-1');
    scenario.work(uuid);
    scenario.call('porep-1');
    scenario.wait(1500);
    expect(scenario.instance(uuid).jobs.done).toBe(0);
  });
});

it('the jobs of an outbid worker go elsewhere at once, and it gets more once it has restarted', () => {
  const scenario = new DispatchScenario();
  const [bid, other] = [scenario.boot(scenario.rented(1, { bid: 0.3 })), scenario.running(2)];
  scenario.call('porep-1', 'porep-2');
  expect(scenario.take(bid)).toBe('porep-1');
  scenario.wait(60);

  scenario.silent.add(bid);
  scenario.list(scenario.row(bid, OUTBID));
  scenario.wait(1);
  expect([scenario.work(other), scenario.take(bid)]).toEqual(['porep-1', null]);
  expect(scenario.queue.workers.get(bid)).toMatchObject({
    failures: 0,
    tally: { failed: 0, work_s: 0 },
  });

  scenario.wait(4000);
  scenario.list(scenario.row(bid));
  scenario.wait(1);
  expect(scenario.take(bid)).toBeNull();
  expect(loanReport(scenario.queue, scenario.context).absent).not.toContain(bid);
  scenario.beat(bid);
  expect(scenario.take(bid)).toBe('porep-2');
});

it('a job that was taken from an outbid worker, and that it then loses once, is no error', () => {
  const scenario = new DispatchScenario();
  const bid = scenario.boot(scenario.rented(1, { bid: 0.3 }));
  scenario.call('porep-1');
  scenario.take(bid);
  scenario.silent.add(bid);
  scenario.list(scenario.row(bid, OUTBID));
  scenario.wait(1);
  scenario.beat(bid);
  scenario.work(bid, { lost: 'The worker restarted.' });
  expect(scenario.job('porep-1').attempts.map(({ outcome }) => outcome)).toEqual(['lost', 'lost']);
});
