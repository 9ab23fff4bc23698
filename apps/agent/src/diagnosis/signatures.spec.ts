import type { InstanceHistory } from './history';
import { recognise } from './signatures';

const killed = (from, cause, reason) => ({
  instance: { state: 'killed', kill: { from, cause, reason } },
});
const gaveUp = killed('running', 'unhealthy', 'its prover kept dying, and the worker gave up');
const silent = killed('running', 'unhealthy', 'it sent no heartbeat for 10 min');
const fetching = killed('registered', 'timeout', 'it did not fetch its parameters within 90 min');
const beat = (host, prover_up = false) => ({ heartbeats: [{ prover_up, host }] });
const logs = (...lines) => ({ logs: lines });
const exit = (code) => `worker: The prover step ended with exit code ${code}: failure 1 of 3.`;

const BLANK = { events: [], heartbeats: [], logs: [], market: { status: null, message: null } };

it.each([
  ['memory_watchdog', 'signal 9', { ...gaveUp, ...beat({ prover_exit_code: 137 }) }],
  ['memory_watchdog', 'exit code 137', { ...silent, ...logs(exit(137)) }],
  [
    'memory_watchdog',
    'memory allocation',
    { ...gaveUp, ...logs('prover: memory allocation of 68719476736 bytes failed', exit(134)) },
  ],
  ['memory_watchdog', 'oom_kills is 2', { ...gaveUp, ...beat({ oom_kills: 2 }) }],
  [
    'prover_crash',
    'not answered',
    { ...gaveUp, ...logs('worker: The prover has not answered for 900 s. Killing it.', exit(137)) },
  ],
  [
    'prover_crash',
    'panicked',
    { ...gaveUp, ...logs("prover: thread 'main' panicked at engine.rs", exit(101)) },
  ],
  [
    'driver_crash',
    'Xid',
    { ...gaveUp, ...logs('kernel: NVRM: Xid (PCI:0000:41:00): 79', exit(134)) },
  ],
  [
    'prover_crash',
    'exit code 1',
    { ...gaveUp, ...logs('prover: CUDA error: out of memory', exit(1)) },
  ],
  ['slow_download', 'did not fetch', { ...fetching, ...logs('params: fetching v28') }],
  ['broken_download', 'curl: (18)', { ...fetching, ...logs('params: curl: (18) transfer closed') }],
  [
    'broken_download',
    'unexpected eof',
    killed('launching', 'launch_failed', 'its container cannot start: unexpected eof'),
  ],
  [
    'disk_full',
    'No space',
    { ...fetching, ...logs('params: No space left on device', 'params: curl: (23) Failure') },
  ],
  ['disk_full', 'under 1 GB', { ...gaveUp, ...beat({ disk_free_gb: 0 }) }],
  ['host_unreachable', 'no heartbeat', { ...silent, ...beat({ disk_free_gb: 90 }, true) }],
  ['host_unreachable', 'offline', killed('running', 'unhealthy', 'vast.ai shows it as offline')],
  [
    'slow_hardware',
    'below min_rate',
    killed('params_done', 'bench_failed', 'bench_rate 17.4 below min_rate 30.0'),
  ],
])('recognises %s by "%s"', (cause, quote, history) => {
  const finding = recognise({ ...BLANK, ...history } as InstanceHistory);
  expect(finding).toMatchObject({ cause, found_by: 'signature' });
  expect(finding.evidence.join('\n')).toContain(quote);
});

it.each([
  [
    'unknown',
    'a rental that is simply gone',
    killed('running', 'disappeared', 'rental 7 is gone from vast.ai'),
  ],
  [
    'healthy',
    'a worker whose download once broke',
    {
      instance: { state: 'running', kill: null },
      ...beat({}, true),
      ...logs('params: curl: (18) closed'),
    },
  ],
  [
    'unknown',
    'a running worker that has said nothing',
    { instance: { state: 'running', kill: null } },
  ],
])('says %s of %s', (cause, _, history) => {
  expect(recognise({ ...BLANK, ...history } as InstanceHistory).cause).toBe(cause);
});

describe('after an exit with status 137', () => {
  const at = (minutes) => minutes * 60_000;
  const old = { prover_exit_code: 137, prover_restarts: 1, oom_kills: 1 };
  const up = (minutes, more = {}) => ({
    time: new Date(at(minutes)).toISOString(),
    ...{ prover_up: true, host: old, ...more },
  });
  const proving = [
    up(2, { proofs_done: 0 }),
    up(3, { cuzk: { counters: { total_completed: 300 } } }),
  ];
  const died = (prover_exit_code) =>
    up(9, { prover_up: false, host: { ...old, prover_restarts: 2, prover_exit_code } });
  const running = { instance: { state: 'running', kill: null } };
  const proofs = Array(300).fill('prover: INFO cuzk_core::engine: proof completed job_id=1');

  it.each([
    ['healthy', 'proofs since', running, proving, []],
    ['healthy', 'half an hour up', running, [up(2), up(32)], []],
    ['memory_watchdog', 'nothing to show yet', running, [up(2), up(3)], []],
    ['host_unreachable', 'proofs, then silence', silent, proving, []],
    ['prover_crash', 'proofs, then a panic', gaveUp, [...proving, died(101)], [exit(101)]],
    ['prover_crash', 'proofs in the log, then a panic', gaveUp, [], [...proofs, exit(101)]],
    ['prover_crash', 'another exit', gaveUp, [], [exit(101)]],
    ['memory_watchdog', 'proofs, then another 137', gaveUp, [...proving, died(137)], []],
  ])('says %s with %s', (cause, _, state, heartbeats, later) => {
    const lines = { ...logs(exit(137), ...later), logged_at: [at(1), ...later.map(() => at(9))] };
    expect(recognise({ ...BLANK, ...state, ...lines, heartbeats } as InstanceHistory).cause).toBe(
      cause,
    );
  });
});
