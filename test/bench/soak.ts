import { pause } from '@drover/bus';
import assert from 'node:assert';
import { byQuarter, heading, optionsOf, report, rounded } from './support/figures';
import { atRate, client, inClients, lifecycle } from './support/load';
import { benchmark, threadReaches, withNewDrover } from './support/harness';

// worker.sh reports every 30 s, and each time ships what its prover has logged since.
const { workers, seconds, interval } = optionsOf({ workers: 1000, seconds: 240, interval: 30 });
const hasTargets = workers <= 1000 || undefined;
const AT_REST_S = { settling: 15, measured: 60 };

const LOG = Array.from(
  { length: 20 },
  (_, n) =>
    `2026-03-02T12:00:${10 + n}.000Z INFO cuzk_core::engine: partition ${n} proved job_id=porep-4821 gpu_ms=3412\n`,
).join('');

const heartbeat = (uuid, proofs_done) => ({
  uuid,
  prover_up: true,
  busy: true,
  proofs_done,
  host: {
    gpus: [{ util: 97, temp: 71, mem_used_mb: 18_000, mem_total_mb: 24_564 }],
    disk_free_gb: 92,
    mem_limit_bytes: 2.7e11,
    mem_used_bytes: 1.9e11,
  },
  cuzk: {
    uptime_secs: 3600,
    pipelines: Array.from({ length: 10 }, (_, partition) => ({
      job_id: 'porep-4821',
      partition,
      state: 'synthesizing',
      started_secs_ago: 41,
    })),
  },
});

/** The share of a core and the memory of Drover with its nats-server, while `work` lasts. */
async function watching(usage, work) {
  const [before, began, memory] = [usage(), performance.now(), []];
  const sampling = setInterval(() => memory.push(usage()), 1000);
  await work().finally(() => clearInterval(sampling));
  const [after, ms] = [usage(), performance.now() - began];
  const share = (part) => (100 * (after[part].cpuMs - before[part].cpuMs)) / ms;
  return {
    cpu: share('node') + share('nats'),
    natsCpu: share('nats'),
    mb: memory.map(({ node, nats }) => node.mb + nats.mb),
    natsMb: after.nats.mb,
  };
}

async function drover({ env, workersUrl, worker, operator, usage }) {
  await pause(AT_REST_S.settling * 1000);
  const idle = await watching(usage, () => pause(AT_REST_S.measured * 1000));
  report('share of a core, with no workers', idle.cpu, '%', {
    atMost: 1,
    note: `of which nats-server ${rounded(idle.natsCpu)}`,
  });
  const uuids = await inClients(4, workers, () => lifecycle(worker));
  await threadReaches(operator, workers);

  // worker.sh calls curl, which connects anew each time.
  const curl = client(workersUrl, env.DROVER_JOIN_TOKEN, { keepAlive: false });
  const perSecond = workers / interval;
  const busy = await watching(usage, () =>
    atRate(perSecond, perSecond * seconds, async (n) => {
      const uuid = uuids[n % workers];
      const reply = await curl('/heartbeat', heartbeat(uuid, Math.floor(n / workers)));
      assert.equal(JSON.parse(reply).directive, 'run');
      await curl('/api/log-push', LOG, { 'x-instance-uuid': uuid, 'x-log-source': 'prover' });
    }),
  );

  report('share of a core', busy.cpu, '%', {
    atMost: hasTargets && 15,
    note: `of which nats-server ${rounded(busy.natsCpu)}`,
  });
  report('memory, at most', Math.max(...busy.mb), 'MB', {
    under: hasTargets && 400,
    note: `nats-server at the end ${rounded(busy.natsMb)}; with no workers ${rounded(idle.mb.at(-1))}`,
  });
  const quarters = byQuarter(busy.mb);
  report('memory, growth in the last quarter', quarters[3] - quarters[2], 'MB', {
    note: `medians by quarter ${quarters.map(rounded).join(', ')}`,
  });
}

benchmark(async () => {
  heading(`${rounded(workers)} workers' heartbeats and logs for ${seconds} s`);
  await withNewDrover(drover);
});
