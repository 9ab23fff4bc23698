import { execFileSync } from 'node:child_process';
import { randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { readdirSync, readFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { eventually } from '../../support/eventually';
import { describeWith } from '../../support/programs';
import { isAlive, WORKER_PROGRAMS } from './harness';
import { TOKEN, useFakeDrover } from './fake-drover';

const FILE = randomBytes(40_000);
const POREP_PARAMS = '/ipfs/QmengpM684XLQfG8754ToonszgEg2bQeAGUan5uXTHUQzJ';
const GIB = 2 ** 30;

describeWith(...WORKER_PROGRAMS, 'b2sum')("worker.sh's steps for cuzk", () => {
  const fixture = useFakeDrover({ fakeSteps: false });
  let server, requests, sabotage;

  // Every public file has the same content here, and the script is given that digest.
  beforeEach(async () => {
    [requests, sabotage] = [[], []];
    server = createServer(({ url, headers: { range } }, response) => {
      requests.push([url, range]);
      const from = Number(/\d+/.exec(range ?? '0'));
      const trouble = url === POREP_PARAMS && sabotage.shift();
      if (typeof trouble === 'number') return response.writeHead(trouble).end();
      if (trouble === 'reset') return response.destroy();
      response.writeHead(range ? 206 : 200, {
        'content-length': FILE.length - from,
        ...(range && { 'content-range': `bytes ${from}-${FILE.length - 1}/${FILE.length}` }),
      });
      if (trouble === 'stall') response.write(FILE.subarray(from, from + 10_000));
      else if (trouble === 'cut')
        response.write(FILE.subarray(from, from + 10_000), () => response.destroy());
      else
        response.end(trouble === 'damage' ? Buffer.alloc(FILE.length - from) : FILE.subarray(from));
    });
    await once(server.listen(0, '127.0.0.1'), 'listening');
    const digest = String(execFileSync('b2sum', { input: FILE })).slice(0, 32);
    const script = fixture.machine
      .read('worker.sh')
      .replace(/^PUBLIC_FILES=.*/m, `PUBLIC_FILES=http://127.0.0.1:${server.address().port}`)
      .replace(/(?<= Qm\w+ )[0-9a-f]{32}/g, digest);
    fixture.machine.write('worker.sh', script);
  });
  afterEach(() => server.close().closeAllConnections());

  const parameters = () => readdirSync(fixture.machine.path('parameters')).sort();
  const reported = (path) => fixture.drover.reports.find(([one]) => one === path)?.[1];

  it("fetches PoRep's parameters alone, resumes, checks, benchmarks, and starts cuzk", async () => {
    sabotage = ['cut', 'damage', 'cut', 'cut'];
    fixture.machine.write('cgroup/memory.max', `${3 * GIB}\n`);
    fixture.machine.write('cgroup/memory.high', `${2.5 * GIB}\n`);
    await fixture.bootToRunning({ WORKER_TICK_S: '0.1' });

    expect(parameters()).toEqual([
      expect.stringMatching(/^v28-stacked-proof-of-replication.*\.params$/),
      expect.stringMatching(/^v28-stacked-proof-of-replication.*\.vk$/),
    ]);
    const ranges = requests.flatMap(([url, range]) => (url === POREP_PARAMS ? [range] : []));
    expect(ranges).toEqual([undefined, 'bytes=10000-', undefined, 'bytes=10000-', 'bytes=20000-']);
    expect(fixture.drover.logs.params).toMatch(/The digest of .*params is wrong/);

    expect(reported('/register')).toMatchObject({ mode: 'dispatch', num_gpus: 1 });
    expect(reported('/bench-done').rate).toBeGreaterThan(30);
    const proofs = fixture.machine.proofs();
    expect(new Set(proofs.map(({ job_id }) => job_id)).size).toBe(13);
    expect(proofs[0]).toMatchObject({
      proof_kind: 1,
      sector_size: 2 ** 35,
      miner_id: 1000,
      bytes: FILE.length,
    });

    const { config, env } = fixture.machine.cuzk();
    expect(config).toContain('total_budget = "2GiB"');
    expect(JSON.stringify(env)).not.toMatch(new RegExp(`${TOKEN}|instance-key`));
  });

  it('goes on from its disk when it is stopped in the download, in the benchmark and at work', async () => {
    const { machine, drover } = fixture;
    const boot = () => machine.boot({ WORKER_TICK_S: '0.1', WORKER_RETRY_S: '30' });
    async function stopWithCuzk(worker) {
      await worker.kill();
      await eventually(() => expect(isAlive(machine.cuzk().pid)).toBe(false));
    }

    sabotage = ['stall'];
    const downloading = boot();
    await eventually(() => {
      const part = parameters().find((name) => name.endsWith('.params.part'));
      expect(readFileSync(machine.path(`parameters/${part}`)).length).toBeGreaterThan(0);
    });
    await downloading.kill();

    machine.write('fault', 'hangs-in-benchmark');
    const benchmarking = boot();
    await eventually(() => expect(machine.proofs()).toHaveLength(5));
    await stopWithCuzk(benchmarking);
    expect(reported('/bench-done')).toBeUndefined();

    machine.remove('fault');
    const working = boot();
    await fixture.expectHeartbeat({ prover_up: true });
    await stopWithCuzk(working);

    drover.heartbeats = [];
    boot();
    await fixture.expectHeartbeat({ prover_up: true, host: { prover_restarts: 0 } });
    expect(requests).toEqual([
      ['/c1.json', undefined],
      [expect.stringMatching('/ipfs/'), undefined],
      [POREP_PARAMS, undefined],
      [POREP_PARAMS, expect.stringMatching(/^bytes=[1-9]/)],
    ]);
    expect(machine.proofs()).toHaveLength(5 + 13);
    expect(drover.reports.filter(([path]) => path === '/register')).toHaveLength(1);
  });

  it("fetches Snap's too when Drover asks for it", async () => {
    fixture.drover.proofKinds = 'porep,snap';
    fixture.machine.boot({ WORKER_BENCH_CMD: 'cat rate' });
    await eventually(() => expect(reported('/param-done')).toBeDefined());
    expect(
      parameters().map((name) => /^v28-(\w+).*\.(\w+)$/.exec(name).slice(1).join('.')),
    ).toEqual(['empty.params', 'empty.vk', 'stacked.params', 'stacked.vk']);
  });

  it("gives up, with cuzk's words, when the benchmark's proofs fail", async () => {
    fixture.machine.write('fault', 'refuses');
    fixture.machine.boot({ WORKER_PARAMS_CMD: 'true', WORKER_MAX_FAILURES: '1' });
    await fixture.expectHeartbeat({ gave_up: true });
    expect(fixture.drover.logs.bench).toMatch(/A proof of the benchmark failed: a.*quote/);
  });

  it('reports no rate when 8 of the 12 proofs fail, and offers no excuse', async () => {
    fixture.machine.write('fault', 'fails-8-of-12');
    fixture.machine.boot({ WORKER_PARAMS_CMD: 'true', WORKER_MAX_FAILURES: '1' });
    await fixture.expectHeartbeat({ gave_up: true });
    expect(fixture.drover.logs.bench).toContain('CUDA error');
    expect(reported('/bench-done')).toBeUndefined();
    expect(fixture.drover.heartbeats.at(-1).blocked_by).toBeUndefined();
  });

  it.each([
    ['reset', 'network'],
    [503, 'network'],
    [404, 'configuration'],
  ])('takes a download that ends in %s for a fault of the %s', async (trouble, blocked_by) => {
    sabotage = [trouble];
    fixture.machine.boot({ WORKER_MAX_FAILURES: '1' });
    await fixture.expectHeartbeat({ gave_up: true, blocked_by });
    expect(fixture.drover.logs.params).toContain('curl');
  });
});
