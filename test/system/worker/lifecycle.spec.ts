import { eventually } from '../../support/eventually';
import { describeWith, programPath } from '../../support/programs';
import { isAlive, WORKER_PROGRAMS } from './harness';
import { DESTROY, useFakeDrover, VAST_ID } from './fake-drover';

const BOOT = [
  ['/register', { label: `C.${VAST_ID}`, min_rate: 30 }],
  ['/param-done', {}],
  ['/bench-done', { rate: 60 }],
  ['/running', {}],
];
const STEPS = ['params', 'bench', 'prover'];

const expectDead = (pids: number[]) => eventually(() => expect(pids.filter(isAlive)).toEqual([]));

describeWith(...WORKER_PROGRAMS)('worker.sh', () => {
  const fixture = useFakeDrover();
  const { bootToRunning, expectHeartbeat, moreRequests } = fixture;

  describe('booting', () => {
    it('reports each step once, in order', async () => {
      await bootToRunning();
      await moreRequests(3);
      expect(fixture.drover.reports).toEqual(BOOT);
      expect(fixture.machine.steps()).toEqual(STEPS);
    });

    it('destroys its instance, and proves nothing, when the benchmark is too slow', async () => {
      fixture.machine.write('rate', '12.5\n');
      expect(await fixture.machine.boot().exited).toBe(0);
      expect(fixture.drover.destroyed).toBe(true);
      expect(fixture.machine.steps()).toEqual(['params', 'bench']);
    });

    it('tries a failed step again', async () => {
      await bootToRunning({ WORKER_PARAMS_CMD: '[ -e tried ] || { touch tried; exit 3; }' });
      expect(fixture.drover.logs.worker).toContain('params step ended with exit code 3');
    });

    it.each([
      ['echo "dial tcp 10.0.0.5:5433: connect: connection refused"; exit 1', 'network'],
      ['echo "failed to connect: password authentication failed" >&2; exit 1', 'configuration'],
      ['no-such-program', 'configuration'],
      ['echo "dial tcp 127.0.0.1:9820: connect: connection refused"; exit 1', undefined],
      ['[ -e tried ] && exit 1; touch tried; echo no route to host; exit 1', undefined],
    ])('gives up on `%s`, blocked by %s', async (WORKER_PARAMS_CMD, cause) => {
      fixture.machine.boot({ WORKER_PARAMS_CMD, WORKER_MAX_FAILURES: '2' });
      await expectHeartbeat({ gave_up: true });
      expect(fixture.drover.heartbeats.at(-1).blocked_by).toBe(cause);
    });

    it('counts no failure while a server is briefly away', async () => {
      const WORKER_PARAMS_CMD = '[ -e back ] || exit 69';
      fixture.machine.boot({ WORKER_PARAMS_CMD, WORKER_MAX_FAILURES: '1', WORKER_RETRY_S: '10' });
      await expectHeartbeat({ blocked_by: 'network', gave_up: false });
      fixture.machine.write('back');
      fixture.machine.pass(10);
      await expectHeartbeat({ prover_up: true });
      expect(fixture.drover.heartbeats.at(-1).blocked_by).toBeUndefined();
    });

    it('tells Drover of a setting that keeps it from starting', async () => {
      expect(await fixture.machine.boot({ WORKER_RETRY_S: 'ten' }).exited).toBe(2);
      expect(fixture.drover.heartbeats).toEqual([
        { prover_up: false, gave_up: true, blocked_by: 'configuration' },
      ]);
      expect(fixture.drover.logs.worker).toContain('whole numbers, not ten');
    });

    it('gives up on a benchmark that prints no rate, and invents none', async () => {
      fixture.machine.write('rate', 'CUDA error\n');
      fixture.machine.boot({ WORKER_MAX_FAILURES: '2' });
      await expectHeartbeat({ gave_up: true });
      expect(fixture.drover.reports).toEqual(BOOT.slice(0, 2));
      expect(fixture.drover.logs.bench).toContain('CUDA error');
    });

    it('resumes after a container restart, with one prover and no step done twice', async () => {
      const first = await bootToRunning();
      const pids = await fixture.machine.proverPids();
      await first.kill();
      await expectDead(pids);

      fixture.drover.heartbeats = [];
      await bootToRunning({ WORKER_RETRY_S: '30' });
      expect(fixture.machine.steps()).toEqual([...STEPS, 'prover']);
      expect(fixture.drover.logs.params).toBe('fetched the parameters\n');
    });

    it('refuses to run twice at once', async () => {
      await bootToRunning();
      const second = fixture.machine.boot();
      expect([await second.exited, second.output()]).toEqual([2, expect.stringMatching('already')]);
    });

    it.each([
      [{ DROVER_WORKER_URL: undefined }, 'Set DROVER_WORKER_URL'],
      [{ MIN_RATE: 'fast' }, 'MIN_RATE must be a number'],
      [{ WORKER_CUT_OFF_S: '2h' }, 'whole numbers, not 2h'],
      [{ WORKER_BENCH_CMD: undefined }, 'Set WORKER_BENCH_CMD'],
    ])('refuses to start with %o', async (env, message) => {
      const worker = fixture.machine.boot(env);
      expect([await worker.exited, worker.output()]).toEqual([2, expect.stringContaining(message)]);
    });
  });

  describe('supervising', () => {
    it('restarts a prover killed with signal 9, and ends what it left behind', async () => {
      await bootToRunning();
      await expectDead(await fixture.machine.killProver());
      const host = { prover_restarts: 1, prover_exit_code: 137 };
      await expectHeartbeat({ prover_up: true, gave_up: false, host });
    });

    it('gives up on a prover that keeps dying, once its last words are shipped', async () => {
      let [refusals, evidence] = [2, undefined];
      fixture.machine.write('crash');
      const worker = fixture.machine.boot({ WORKER_MAX_FAILURES: '2' });
      fixture.drover.intercept = (path, body) => {
        if (body.includes('"gave_up":true')) evidence ??= fixture.drover.logs.prover;
        if (!body.includes('out of memory')) return undefined;
        return !worker.output().includes('Giving up') || refusals-- > 0 ? [503] : undefined;
      };

      await expectHeartbeat({ gave_up: true, prover_up: false, host: { prover_exit_code: 137 } });
      expect(evidence).toBe('prover started\nout of memory'.repeat(2));
      await moreRequests(3);
      expect(fixture.machine.steps()).toEqual([...STEPS, 'prover']);
    });

    it('does not wait for ever to ship them', async () => {
      fixture.drover.intercept = (path) => (path === '/api/log-push' ? [503] : undefined);
      const worker = fixture.machine.boot({
        WORKER_PARAMS_CMD: 'false',
        WORKER_MAX_FAILURES: '1',
      });
      await eventually(() => expect(worker.output()).toContain('Giving up'));
      fixture.machine.pass(1);
      await expectHeartbeat({ gave_up: true });
    });

    it('does not hold rare deaths against a prover', async () => {
      await bootToRunning({ WORKER_MAX_FAILURES: '2' });
      await expectDead(await fixture.machine.killProver());
      await expectHeartbeat({ prover_up: true, host: { prover_restarts: 1 } });
      fixture.machine.pass(1800);
      await moreRequests(2);
      await expectDead(await fixture.machine.killProver());
      await expectHeartbeat({ prover_up: true, gave_up: false, host: { prover_restarts: 2 } });
    });

    it('kills a prover that has stopped answering', async () => {
      await bootToRunning();
      const pids = await fixture.machine.proverPids();
      fixture.machine.write('hung');
      await expectHeartbeat({ prover_up: false });
      expect(pids.filter(isAlive)).toEqual(pids);
      fixture.machine.pass(300);
      await expectDead(pids);
    });
  });

  describe('draining', () => {
    it('cordons, says when it is idle, and uncordons when it is taken back', async () => {
      fixture.machine.write('busy');
      await bootToRunning();
      fixture.drover.directive = 'drain';
      await expectHeartbeat({ cordoned: true, busy: true });
      fixture.machine.remove('busy');
      await expectHeartbeat({ cordoned: true, busy: false });

      fixture.drover.directive = 'run';
      await expectHeartbeat({ cordoned: false, prover_up: true });
      await moreRequests(3);
      expect(fixture.machine.steps()).toEqual([...STEPS, 'cordon', 'uncordon']);
    });

    it('claims no cordon that has failed, or that the queue may not have noticed', async () => {
      fixture.machine.write('no-cordon');
      await bootToRunning({ WORKER_CORDON_SETTLE_S: '600' });
      fixture.drover.directive = 'drain';
      await moreRequests(5);
      fixture.machine.remove('no-cordon');
      await eventually(() => expect(fixture.machine.steps()).toContain('cordon'));
      await moreRequests(3);
      expect(fixture.drover.heartbeats.filter((beat) => beat.cordoned)).toEqual([]);
      fixture.machine.pass(600);
      await expectHeartbeat({ cordoned: true });
    });

    it('starts no prover while draining, and lifts the old cordon when taken back', async () => {
      const first = await bootToRunning();
      fixture.drover.directive = 'drain';
      await expectHeartbeat({ cordoned: true });
      await first.kill();

      fixture.machine.boot({ WORKER_RETRY_S: '30' });
      await expectHeartbeat({ cordoned: true, busy: false, prover_up: false });
      fixture.drover.directive = 'run';
      await expectHeartbeat({ cordoned: false, prover_up: true });
      expect(fixture.machine.steps()).toEqual([...STEPS, 'cordon', 'prover', 'uncordon']);
    });
  });

  describe('when Drover is in trouble', () => {
    it('repeats every report through dropped connections, errors and pages of HTML', async () => {
      const faults = {};
      fixture.drover.intercept = (path) =>
        (faults[path] ??= [[0], [503], [429], [200, '<html>']]).shift();
      await bootToRunning();
      await eventually(() => expect(fixture.drover.reports).toEqual(BOOT));
      expect(fixture.machine.steps()).toEqual(STEPS);
    });

    it('waits as long as a 429 asks', async () => {
      const { drover, machine } = fixture;
      machine.write('bin/sleep', `#!/bin/sh\necho >> ticks\nexec ${programPath('sleep')} "$@"`);
      drover.intercept = () =>
        drover.requests.length === 1 ? [429, {}, { 'Retry-After': '30' }] : undefined;
      machine.boot();
      await moreRequests(1);

      machine.pass(29);
      machine.write('ticks');
      await eventually(() => expect(machine.read('ticks').length).toBeGreaterThan(2));
      expect(drover.requests).toHaveLength(1);
      machine.pass(1);
      await expectHeartbeat({ prover_up: true });
    });

    it('registers again when it is unknown, and replays its steps without redoing them', async () => {
      await bootToRunning();
      const pids = await fixture.machine.proverPids();
      fixture.drover.uuid = '';
      await eventually(() => expect(fixture.drover.reports).toEqual([...BOOT, ...BOOT]));
      expect(await fixture.machine.proverPids()).toEqual(pids);
      expect(fixture.machine.steps()).toEqual(STEPS);
    });

    it.each([503, 404])('cut off by %ds, proves on and leaves once idle', async (status) => {
      fixture.machine.write('busy');
      const worker = await bootToRunning();
      fixture.drover.intercept = (path) => (path === DESTROY ? undefined : [status]);
      const stillThereAfter = async (seconds: number) => {
        fixture.machine.pass(seconds);
        await moreRequests(4);
        expect(fixture.drover.destroyed).toBe(false);
      };
      await stillThereAfter(7200);
      fixture.machine.remove('busy');
      await stillThereAfter(7199);

      fixture.machine.pass(1);
      await worker.exited;
      expect(fixture.drover.destroyed).toBe(true);
    });
  });

  describe('ending', () => {
    it('stops in mid-step, and insists until vast.ai agrees', async () => {
      const refusals = [[0], [429], [200, { success: false }], [404, { error: 'auth_error' }]];
      fixture.drover.intercept = (path) =>
        path === DESTROY ? (refusals.shift() as never) : undefined;
      const worker = fixture.machine.boot({ WORKER_PARAMS_CMD: 'echo $$ > pid; sleep 600' });
      await eventually(() => expect(fixture.machine.read('pid')).not.toBe(''));

      fixture.drover.directive = 'stop';
      expect([await worker.exited, fixture.drover.destroyed, refusals]).toEqual([0, true, []]);
      expect(fixture.drover.logs.worker).toContain('told this worker to stop');
      await expectDead([Number(fixture.machine.read('pid'))]);
    });

    it.each([
      ['killed', true],
      ['something_else', false],
    ])('on a 409 with code %s, destroys its instance: %s', async (code, destroys) => {
      fixture.drover.intercept = (path) => (path === DESTROY ? undefined : [409, { code }]);
      fixture.machine.boot();
      await moreRequests(destroys ? 2 : 5);
      expect(fixture.drover.destroyed).toBe(destroys);
    });

    it('only exits when it has no key for its instance', async () => {
      const worker = await bootToRunning({ CONTAINER_API_KEY: undefined });
      const pids = await fixture.machine.proverPids();
      fixture.drover.directive = 'stop';
      expect(await worker.exited).toBe(0);
      expect(fixture.drover.requests).not.toContain(DESTROY);
      await expectDead(pids);
    });
  });
});
