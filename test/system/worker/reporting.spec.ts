import { spawnSync } from 'node:child_process';
import { eventually } from '../../support/eventually';
import { describeWith, programPath } from '../../support/programs';
import { WORKER_PROGRAMS, WORKER_SCRIPT } from './harness';
import { TOKEN, useFakeDrover, VAST_ID } from './fake-drover';

describeWith('shellcheck')('worker.sh as text', () => {
  it('is clean POSIX sh', () => {
    const check = spawnSync(programPath('shellcheck'), ['--shell=sh', WORKER_SCRIPT]);
    expect([check.stdout.toString(), check.status]).toEqual(['', 0]);
  });
});

describeWith(...WORKER_PROGRAMS)('what worker.sh reports', () => {
  const fixture = useFakeDrover();
  const { bootToRunning, expectHeartbeat } = fixture;

  it("carries the prover's status, the GPUs, the disk and the cgroup", async () => {
    const status = { counters: { total_completed: 41 }, pipelines: [] };
    fixture.machine.write('status', JSON.stringify(status));
    fixture.machine.write(
      'bin/nvidia-smi',
      '#!/bin/sh\necho "97, 71, 9000, 24564\n0, [N/A], 1, 2"',
    );
    fixture.machine.write('cgroup/memory.max', '274877906944\n');
    fixture.machine.write('cgroup/memory.current', '1234\n');
    fixture.machine.write('cgroup/memory.events', 'oom 5\noom_kill 2\noom_group_kill 0\n');
    await bootToRunning();

    await expectHeartbeat({
      cuzk: status,
      proofs_done: 41,
      host: {
        gpus: [{ util: 97, temp: 71, mem_used_mb: 9000, mem_total_mb: 24564 }, { temp: null }],
        disk_free_gb: expect.any(Number),
        mem_limit_bytes: 274877906944,
        mem_used_bytes: 1234,
        oom_kills: 2,
      },
    });
  });

  it('reads cgroup v1, where no limit is a huge number', async () => {
    fixture.machine.write('cgroup/memory/memory.limit_in_bytes', '9223372036854771712\n');
    fixture.machine.write('cgroup/memory/memory.usage_in_bytes', '99\n');
    fixture.machine.write('cgroup/memory/memory.oom_control', 'oom_kill_disable 0\noom_kill 3\n');
    await bootToRunning();
    await expectHeartbeat({ host: { mem_limit_bytes: null, mem_used_bytes: 99, oom_kills: 3 } });
  });

  it('keeps its heartbeat when the status is broken, and does not guess at busy', async () => {
    fixture.machine.write('status', '{"cut": {"short"}');
    await bootToRunning({ WORKER_BUSY_CMD: undefined });
    expect(fixture.drover.heartbeats.at(-1)).toMatchObject({ prover_up: true, busy: null });
  });

  it('ships a long log whole and once, although pushes fail', async () => {
    let pushes = 0;
    fixture.drover.intercept = (path) =>
      path === '/api/log-push' && pushes++ % 3 === 0 ? [503] : undefined;
    await bootToRunning({ WORKER_PARAMS_CMD: 'seq 100000' });
    const lines = Array.from({ length: 100_000 }, (_, index) => `${index + 1}\n`).join('');
    await eventually(() => expect(fixture.drover.logs.params === lines).toBe(true));
  });

  it('keeps a flood from filling the disk during an outage, and ships its end', async () => {
    const logBytes = () => fixture.machine.read(`.drover-worker/C.${VAST_ID}/logs/params`).length;
    fixture.machine.write('flood', `${'flood\n'.repeat(3_333_333)}the end\n`);
    fixture.drover.intercept = (path) => (path === '/api/log-push' ? [503] : undefined);
    await bootToRunning({ WORKER_PARAMS_CMD: 'cat flood' });
    expect(logBytes()).toBe(800_000);

    fixture.drover.intercept = () => undefined;
    await eventually(() => expect(fixture.drover.logs.params.slice(-14)).toBe('flood\nthe end\n'));
  });

  it('hides the values of its secret variables in what it ships', async () => {
    fixture.machine.write('found', `${TOKEN} instance-key`);
    await bootToRunning({
      CURIO_DB_PASSWORD: 'p.ss\\w*rd&ü',
      api_key: 'p.ss\\w*rd&ü and more',
      SIGNING_KEY: 'first line\nsecond line',
      WALLET: 'twelve words',
      WORKER_MASK: 'ABSENT,WALLET',
      DB_PWD: 'hunter2',
      WORKER_MASK_2: 'DB_PWD',
      CURIO_DB_HOST: 'db.example.com',
      KEY_FILE: '/etc/prover',
      USE_AUTH: 'true',
      WORKER_PARAMS_CMD: `printf '%s\\n' "$CURIO_DB_PASSWORD=$CURIO_DB_PASSWORD" "$api_key" \
        "$SIGNING_KEY" "$WALLET" "$DB_PWD" "$CURIO_DB_HOST $KEY_FILE $USE_AUTH"; cat found`,
    });
    await fixture.moreRequests(2);
    expect(fixture.drover.logs.params.split('\n')).toEqual([
      '[secret]=[secret]',
      ...Array(5).fill('[secret]'),
      'db.example.com /etc/prover true',
      '[secret] [secret]',
    ]);
  });

  it('keeps its keys out of command lines, logs and the reach of its steps', async () => {
    const spy = `#!/bin/sh\necho "$@" >> curl-arguments\nexec ${programPath('curl')} "$@"`;
    fixture.machine.write('bin/curl', spy);
    const worker = await bootToRunning({ WORKER_PARAMS_CMD: 'env' });
    fixture.drover.directive = 'stop';
    await worker.exited;

    const seen = [
      fixture.machine.read('curl-arguments'),
      fixture.drover.logs.params,
      worker.output(),
    ];
    expect(seen.join()).toMatch(/DELETE[^]*MIN_RATE=30/);
    expect(seen.join()).not.toMatch(new RegExp(`${TOKEN}|instance-key`));
  });
});
