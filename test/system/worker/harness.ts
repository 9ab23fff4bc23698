import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, mkdirSync, readFileSync, renameSync, rmSync, writeFileSync } from 'node:fs';
import { delimiter, dirname, join } from 'node:path';
import { eventually } from '../../support/eventually';
import { tempDir } from '../../support/temp';

export const WORKER_SCRIPT = join(__dirname, '../../../infra/worker/worker.sh');

/** What worker.sh needs, for `describeWith`. */
export const WORKER_PROGRAMS = ['curl', 'flock', 'setsid', 'timeout'];

const UPTIME = '/proc/uptime';
const CUZK = join(__dirname, 'fake-cuzk.js');
const NO_WAITING = { WORKER_TICK_S: '0.02', WORKER_HEARTBEAT_S: '0', WORKER_RETRY_S: '0' };

// They run in the machine's folder, note themselves in `steps`, and obey files that a test writes.
const FAKE_STEPS = {
  WORKER_PARAMS_CMD: 'echo params >> steps; echo fetched the parameters',
  WORKER_BENCH_CMD: 'echo bench >> steps; echo proving >&2; cat rate',
  WORKER_PROVER_CMD: `echo prover >> steps; echo prover started
    if [ -e crash ]; then printf 'out of memory'; kill -9 $$; fi
    sleep 600 & echo $$ $! > pids.new; mv pids.new pids; wait`,
  WORKER_READY_CMD: 'kill -0 $(cat pids) 2>/dev/null && [ ! -e hung ]',
  WORKER_STATUS_CMD: 'cat status',
  WORKER_BUSY_CMD: '[ -e busy ]',
  WORKER_CORDON_CMD: '[ ! -e no-cordon ] && echo cordon >> steps',
  WORKER_UNCORDON_CMD: 'echo uncordon >> steps',
};

/** For tests of jobs, which have no time for the rest of a boot. */
export const QUICK_BOOT = {
  WORKER_PARAMS_CMD: 'true',
  WORKER_BENCH_CMD: 'cat rate',
  WORKER_TICK_S: '0.2',
  WORKER_HEARTBEAT_S: '1',
};

export interface MachineOptions {
  /** Where the worker destroys its instance. Always a loopback server. */
  vastUrl: string;
  vastId: number;
  /** At least DROVER_WORKER_URL, as a launch gives it. `undefined` unsets a variable. */
  env: Record<string, string | undefined>;
  rate?: number;
  /** False leaves worker.sh its own steps, with a fake cuzk. */
  fakeSteps?: boolean;
  /** Otherwise the machine's clock stands still until a test calls `pass`. */
  realTime?: boolean;
}

export type Machine = ReturnType<typeof rentedMachine>;

/** A rented container that runs the real worker.sh, against any Drover. */
export function rentedMachine(options: MachineOptions) {
  const { vastUrl, vastId, env, rate = 60, fakeSteps = true, realTime = false } = options;
  const root = tempDir('machine');
  const path = (file: string) => join(root, file);
  const read = (file: string) => (existsSync(path(file)) ? readFileSync(path(file), 'utf8') : '');
  function write(file: string, text = '') {
    mkdirSync(dirname(path(file)), { recursive: true });
    writeFileSync(path('writing'), text, { mode: 0o755 });
    renameSync(path('writing'), path(file));
  }
  let uptime = 0;
  const pass = (seconds: number) => write('uptime', `${(uptime += seconds)}.00 0.00\n`);
  pass(1000);
  const clock = realTime ? UPTIME : path('uptime');
  const script = readFileSync(WORKER_SCRIPT, 'utf8')
    .replace(`now _ <${UPTIME}`, `now _ <${clock}`)
    // Nothing listens here.
    .replace(/^PUBLIC_FILES=.*/m, 'PUBLIC_FILES=http://127.0.0.1:1');
  write('worker.sh', script);
  write('bin/cuzk', `#!/bin/sh\nexec '${process.execPath}' '${CUZK}' "$@"\n`);
  write('rate', `${rate}\n`);
  const workers: { kill(): Promise<unknown> }[] = [];

  /** Runs worker.sh, as each start of the container does. The disk stays between starts. */
  function boot(overrides: MachineOptions['env'] = {}) {
    const child = spawn('sh', [path('worker.sh')], {
      cwd: root,
      env: {
        PATH: [path('bin'), process.env.PATH].join(delimiter),
        HOME: root,
        VAST_URL: vastUrl,
        CONTAINER_ID: `${vastId}`,
        VAST_CONTAINERLABEL: `C.${vastId}`,
        CONTAINER_API_KEY: 'instance-key',
        WORKER_CGROUP_DIR: path('cgroup'),
        FIL_PROOFS_PARAMETER_CACHE: path('parameters'),
        CUZK_STATUS_LISTEN: '127.0.0.1:1',
        ...NO_WAITING,
        ...(fakeSteps && FAKE_STEPS),
        ...env,
        ...overrides,
      },
    });
    let output = '';
    for (const stream of [child.stdout, child.stderr])
      stream.on('data', (text) => (output += text));
    const exited = once(child, 'close').then(([code]) => code);
    const worker = {
      exited,
      output: () => output,
      async kill() {
        child.kill('SIGKILL');
        await exited;
        // Its prover may stay a zombie, which would pass for ready.
        rmSync(path('pids'), { force: true });
      },
    };
    workers.push(worker);
    return worker;
  }

  /** The fake prover's pid and its child's, once it runs. */
  const proverPids = () =>
    eventually(() => {
      const pids = read('pids').split(' ').map(Number);
      if (pids.length !== 2 || !pids.every(isAlive)) throw new Error('The prover is not running.');
      return pids;
    });

  return {
    boot,
    pass,
    path,
    read,
    write,
    remove: (file: string) => rmSync(path(file)),
    steps: () => read('steps').split('\n').filter(Boolean),
    proverPids,
    /** The fake cuzk's `pid`, `env` and `config`, and its notes on each proof. */
    cuzk: () => JSON.parse(read('cuzk.json')),
    proofs: () =>
      read('proofs')
        .split('\n')
        .filter(Boolean)
        .map((line) => JSON.parse(line)),
    /** Signal 9, as from the host's memory watchdog. Returns the pids that it had. */
    async killProver() {
      const pids = await proverPids();
      process.kill(pids[0], 'SIGKILL');
      return pids;
    },
    shutDown: () => Promise.all(workers.map((worker) => worker.kill())),
  };
}

/** An orphan stays a zombie where init does not reap, and that is dead enough. */
export function isAlive(pid: number): boolean {
  try {
    return !/\) Z /.test(readFileSync(`/proc/${pid}/stat`, 'utf8'));
  } catch {
    return false;
  }
}
