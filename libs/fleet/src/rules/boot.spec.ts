import { HOUR } from '..';
import { JOIN, own, Scenario } from '../testing/scenario';

let drover: Scenario;
beforeEach(() => (drover = new Scenario()));

const join = (label = 'C.1', more = {}) => {
  const { uuid } = drover.send('worker.register', { caller: JOIN, label, ...more }).reply;
  return { caller: JOIN, uuid };
};

describe('registration', () => {
  it('gives a live label its identity back, and a killed one a new identity', () => {
    const { uuid } = join();
    expect(drover.send('worker.register', { caller: JOIN, label: 'C.1', min_rate: 9 })).toEqual({
      reply: { uuid, runner_id: 1 },
      recorded: [],
    });

    drover.send('operator.kill', { uuid });

    expect(drover.instance(join().uuid)).toMatchObject({ runner_id: 2, state: 'registered' });
  });

  it.each([undefined, 0, -3])('takes a min_rate of %s to mean 50', (min_rate) => {
    expect(drover.instance(join('C.1', { min_rate }).uuid).min_rate).toBe(50);
  });

  it('holds a launched worker to the min_rate of its launch', () => {
    const uuid = drover.rented(1, { min_rate: 40 });

    drover.send('worker.register', { ...own(uuid), label: 'C.1', min_rate: 1 });

    expect(drover.instance(uuid)).toMatchObject({ min_rate: 40, label: 'C.1', auth: 'instance' });
  });

  it('does not let a launch that was killed register', () => {
    const uuid = drover.rented(1);
    drover.send('operator.kill', { uuid });

    const { refusal } = drover.send('worker.register', { ...own(uuid), label: 'C.1' });

    expect(refusal.code).toBe('killed');
  });
});

describe('the benchmark gate', () => {
  it('passes a rate equal to the minimum, and implies the parameters', () => {
    expect(drover.send('worker.bench_done', { ...join(), rate: 50 })).toEqual({
      reply: { passed: true },
      recorded: ['params_done', 'bench_done'],
    });
  });

  it('kills below it, for good', () => {
    const worker = join();

    expect(drover.send('worker.bench_done', { ...worker, rate: 12.3 }).reply.passed).toBe(false);
    expect(drover.killOf(worker.uuid)).toMatchObject({
      from: 'params_done',
      cause: 'bench_failed',
      reason: 'bench_rate 12.3 below min_rate 50.0',
    });
    expect(drover.send('worker.bench_done', { ...worker, rate: 99 })).toEqual({
      reply: { passed: false },
      recorded: [],
    });
    expect(drover.send('worker.running', worker).refusal.code).toBe('not_found');
  });

  it('counts only the first result', () => {
    const uuid = drover.running(1, 65);

    expect(drover.send('worker.bench_done', { ...own(uuid), rate: 1 }).reply.passed).toBe(true);
    expect(drover.instance(uuid)).toMatchObject({ state: 'running', bench_rate: 65 });
  });

  it('cannot be skipped', () => {
    expect(drover.send('worker.running', join()).refusal.code).toBe('no_benchmark');
  });
});

describe('usage', () => {
  const realRate = () => drover.fleet.machines.get('1001').results['1x RTX 5090'].real_rate;
  const prove = (uuid, perHour) => {
    let done = 0;
    drover.pass(HOUR, () =>
      drover.beat(uuid, { busy: true, proofs_done: (done += perHour / 120) }),
    );
  };

  it('counts proofs across a restart of the counter', () => {
    const uuid = drover.running(1);

    for (const proofs_done of [0, 5, 9, 2, 3]) drover.beat(uuid, { proofs_done });
    drover.send('operator.kill', { uuid });

    expect(drover.killOf(uuid).usage.proofs).toBe(12);
  });

  it("adds the real rate to the machine's record", () => {
    prove(drover.running(1, 65), 60);

    expect(realRate().mean).toBeCloseTo(60);
  });

  it('does not believe a rate far above the benchmark', () => {
    prove(drover.running(1, 65), 6000);

    expect(realRate().weight).toBe(0);
  });
});
