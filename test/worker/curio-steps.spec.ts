import { eventually } from '../support/eventually';
import { freePort } from '../support/ports';
import { describeWith } from '../support/programs';
import { isAlive, WORKER_PROGRAMS } from './harness';
import { useStandIn, VAST_ID } from './stand-in';

const ADDRESS = '127.93.154.7:12303';

/** Serves one file of the machine at one path, as the daemons serve their status. */
const daemon = (name: string, address: string, path: string) => `#!${process.execPath}
const fs = require('fs');
const args = process.argv.slice(2);
fs.appendFileSync('steps', ['${name}', ...args.filter((arg) => !arg.startsWith('/'))].join(' ') + '\\n');
if (args[0] === 'run' || args[0] === '--config') {
  const config = args[1] ? fs.readFileSync(args[1], 'utf8') : '';
  fs.writeFileSync('${name}.json', JSON.stringify({ pid: process.pid, env: process.env, config }));
  const [host, port] = (${address}).split(':');
  require('http')
    .createServer((request, response) => response.end(request.url === '${path}' ? fs.readFileSync('${name}.out') : ''))
    .listen(port, host);
}`;

const CUZK_BENCH = `#!/bin/sh
echo "cuzk-bench $*" >> steps
echo "throughput:    1.125 proofs/min (53.3s/proof)"`;

const active = (counts: Record<string, number>) =>
  Object.entries(counts)
    .map(([task, count]) => `curio_harmonytask_active_tasks{task_name="${task}"} ${count}\n`)
    .join('');

describeWith(...WORKER_PROGRAMS)("worker.sh's steps for Curio and cuzk", () => {
  const scene = useStandIn({ standInSteps: false });
  const started = (name: string) => JSON.parse(scene.machine.read(`${name}.json`));

  function install() {
    const { write } = scene.machine;
    write('bin/cuzk', daemon('cuzk', '/status_listen = "(.*)"/.exec(config)[1]', '/status'));
    write('bin/curio', daemon('curio', 'process.env.CURIO_LISTEN', '/debug/metrics'));
    write('bin/cuzk-bench', CUZK_BENCH);
    write('c1.json');
    write('cuzk.out', '{"counters":{"total_completed":3}}');
    write('curio.out', active({ PoRep: 2 }));
    write('cgroup/memory.max', `${2 ** 30}\n`);
  }

  async function boot(env = {}) {
    install();
    await scene.bootToRunning({
      CUZK_BENCH_C1: 'c1.json',
      CUZK_STATUS_LISTEN: `127.0.0.1:${await freePort()}`,
      WORKER_CORDON_SETTLE_S: '0',
      ...env,
    });
  }

  it('boots under a name and an address of its own, and drains by its proofs alone', async () => {
    await boot({ CURIO_NODE_NAME: 'gpu' });
    await scene.expectHeartbeat({ busy: true, proofs_done: 3 });
    expect(scene.drover.reports).toContainEqual(['/bench-done', { rate: 67.5 }]);
    expect(started('curio').env).toMatchObject({
      CURIO_NODE_NAME: `gpu-C.${VAST_ID}`,
      CURIO_LISTEN: ADDRESS,
    });
    expect(started('cuzk').config).toContain('total_budget = "1GiB"');

    scene.drover.directive = 'drain';
    scene.machine.write('curio.out', active({ PoRep: 0, 'bg:PShareRequest': 1 }));
    await scene.expectHeartbeat({ cordoned: true, busy: false });
    scene.drover.directive = 'run';
    await scene.expectHeartbeat({ cordoned: false });

    expect(scene.machine.steps()).toEqual([
      'curio fetch-params 32GiB',
      'cuzk --config',
      'cuzk-bench batch --type porep --c1 c1.json --count 1',
      'cuzk-bench batch --type porep --c1 c1.json --count 12 --concurrency 4',
      'cuzk --config',
      'curio run',
      `curio cli --machine ${ADDRESS} cordon`,
      `curio cli --machine ${ADDRESS} uncordon`,
    ]);
  });

  it('takes Curio down with cuzk, and brings both back', async () => {
    await boot({ CURIO_LISTEN: `127.0.0.1:${await freePort()}` });
    const curio = started('curio').pid;
    process.kill(started('cuzk').pid, 'SIGKILL');
    await eventually(() => expect(isAlive(curio)).toBe(false));
    await scene.expectHeartbeat({ prover_up: true, host: { prover_exit_code: 137 } });
  });

  it('reports no rate when the benchmark prints none', async () => {
    install();
    scene.machine.write('bin/cuzk-bench', '#!/bin/sh\necho "all proofs failed"');
    scene.machine.boot({
      CUZK_BENCH_C1: 'c1.json',
      CUZK_STATUS_LISTEN: `127.0.0.1:${await freePort()}`,
      WORKER_MAX_FAILURES: '1',
    });
    await scene.expectHeartbeat({ gave_up: true });
    expect(scene.drover.requests).not.toContain('/bench-done');
    expect(scene.drover.logs.bench).toContain('all proofs failed');
  });

  it("says that the benchmark's input is missing before it fetches the parameters", async () => {
    scene.machine.boot({ CUZK_BENCH_C1: 'absent.json', WORKER_MAX_FAILURES: '1' });
    await scene.expectHeartbeat({ gave_up: true });
    expect(scene.drover.logs.params).toBe('There is no absent.json. Set CUZK_BENCH_C1_URL.\n');
  });
});
