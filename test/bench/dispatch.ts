import { pause } from '@drover/bus';
import assert from 'node:assert';
import { once } from 'node:events';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { eventually } from '../support/eventually';
import { QUICK_BOOT, rentedMachine } from '../system/worker/harness';
import { heading, millisecondsOf, optionsOf, percentile, report, rounded } from './support/figures';
import { inClients, lifecycle } from './support/load';
import { porepCaller } from './support/poreps';
import { benchmark, usageOf, withNewDrover } from './support/harness';

const { waiting, jobs, proof_s } = optionsOf({ waiting: 200, jobs: 20, proof_s: 6 });
const FEW = 20;
const PATIENTLY = { timeoutMs: 900_000, intervalMs: 250 };
const socketOf = ({ env }) => join(env.DROVER_DATA_DIR, 'proofs.sock');

/** Gives how far a process's memory has been above what it is now. */
function watchMemory(pid) {
  writeFileSync(`/proc/${pid}/clear_refs`, '5');
  const { mb } = usageOf(pid);
  return () => usageOf(pid).peakMb - mb;
}

async function memory(up, { connectTo }) {
  const curio = connectTo(socketOf(up));
  const added = watchMemory(up.pid);
  let open = 0;
  async function holding(count) {
    for (; open < count; open++) curio.send().on('error', () => undefined);
    const held = async () => JSON.parse(await up.operator('/api/jobs?limit=1')).counts.waiting;
    await eventually(async () => assert.equal(await held(), count), PATIENTLY);
    return added();
  }
  const few = await holding(FEW);
  report(`memory added by ${FEW} waiting`, few, 'MB', { under: 200 });
  report(`memory added by ${waiting} waiting`, await holding(waiting), 'MB', { under: 2 * few });
  curio.close();
}

/** The real worker.sh, around a daemon on @grpc/grpc-js whose proofs take as long as they are told. */
async function withWorker(up, work) {
  const machine = rentedMachine({
    ...{ vastUrl: 'http://127.0.0.1:1', vastId: 0, realTime: true, fakeSteps: false },
    env: {
      ...QUICK_BOOT,
      ...{ WORKER_TICK_S: '1', WORKER_HEARTBEAT_S: '30', WORKER_RETRY_S: '10' },
      ...{ DROVER_WORKER_URL: up.workersUrl, DROVER_TOKEN: up.env.DROVER_JOIN_TOKEN },
      ...{ CONTAINER_ID: undefined, VAST_CONTAINERLABEL: 'bench', CONTAINER_API_KEY: undefined },
    },
  });
  const worker = machine.boot();
  try {
    await eventually(() => assert.match(worker.output(), /as running/), PATIENTLY);
    return await work(machine, machine.path('.drover-worker/bench/cuzk.sock'));
  } finally {
    await machine.shutDown();
  }
}

/** How long heartbeats and operators' reads take for as long as `work` does. */
async function callTimes(up, uuid, work) {
  const calls = {
    heartbeat: () => up.worker('/heartbeat', { uuid, prover_up: true }),
    '/api/fleet': () => up.operator('/api/fleet'),
  };
  const times = { heartbeat: [], '/api/fleet': [] };
  let isOver = false;
  void work.finally(() => (isOver = true));
  while (!isOver) {
    for (const name of Object.keys(calls)) times[name].push(await millisecondsOf(calls[name]));
    await pause(100);
  }
  return times;
}

async function speed(up, { connectTo, bytes }, machine, daemon) {
  const [curio, direct] = [connectTo(socketOf(up)), connectTo(daemon)];
  const uuid = await lifecycle(up.worker);
  const both = async (measure) => [await measure(curio), await measure(direct)];
  const beside = (value) => ({ note: `${rounded(value)} calling the daemon directly` });

  const [took, tookDirectly] = await both(async ({ prove }) => {
    const times = [];
    while (times.length < 7) times.push(await millisecondsOf(prove));
    return percentile(times, 0.5);
  });
  report('delay added to a lone job, median', took - tookDirectly, 'ms', {
    note: `${rounded(took)} in all, ${beside(tookDirectly).note}`,
  });

  const quiet = await callTimes(up, uuid, pause(10_000));
  const perMinute = async ({ prove }) =>
    (60_000 * jobs) / (await millisecondsOf(() => inClients(6, jobs, prove)));
  const flatOut = perMinute(curio);
  const loaded = await callTimes(up, uuid, flatOut);
  report('jobs, when proofs take no time', await flatOut, '/min', beside(await perMinute(direct)));
  for (const [name, times] of Object.entries(loaded)) {
    const note = `median ${rounded(percentile(times, 0.5))}; p99 with no jobs ${rounded(percentile(quiet[name], 0.99))}`;
    report(`${name} meanwhile, p99`, percentile(times, 0.99), 'ms', { note });
  }

  machine.write('proof-ms', String(proof_s * 1000));
  const [busy, busyDirectly] = await both(async ({ prove }) => {
    await inClients(6, jobs, prove);
    const proofs = machine.proofs().slice(-jobs);
    return (100 * jobs * proof_s * 1000) / (proofs.at(-1).ended - proofs[0].began);
  });
  report(`daemon busy, with proofs of ${proof_s} s`, busy, '%', {
    atLeast: 97,
    ...beside(busyDirectly),
  });

  const [worker] = JSON.parse(await up.operator('/api/fleet')).instances.filter(
    (one) => one.proof_kinds,
  );
  const sent = (await sentMb(up, worker.uuid)) / (7 + 2 * jobs);
  report('sent to the worker for each job', sent, 'MB', { note: `of ${rounded(bytes / 1e6)}` });
  curio.close();
  direct.close();
}

/** Ends the worker's period, so that the log holds all of its traffic. */
async function sentMb({ operator }, uuid) {
  await operator('/api/agent/config', { usage_interval_s: 1, settle_s: 1 });
  return eventually(async () => {
    const { events } = JSON.parse(await operator(`/api/events?uuid=${uuid}`));
    const periods = events.filter(({ type }) => type === 'drover.instance.results');
    const total = (field) => periods.reduce((sum, { data }) => sum + data[field], 0);
    assert.equal(total('done'), 7 + 2 * jobs);
    return 1000 * total('traffic_gb');
  }, PATIENTLY);
}

/** What a gRPC library takes to hold the same calls. */
async function libraryMemory({ connectTo }, machine, daemon) {
  machine.write('fault', 'hangs');
  const added = watchMemory(machine.cuzk().pid);
  const client = connectTo(daemon);
  const streams = Array.from({ length: FEW }, () => client.send().on('error', () => undefined));
  await Promise.all(streams.map((stream) => once(stream, 'finish')));
  report(`memory of ${FEW} waiting in @grpc/grpc-js`, added(), 'MB');
  client.close();
}

benchmark(async () => {
  const caller = await porepCaller();
  heading(`PoReps of ${rounded(caller.bytes / 1e6)} MB`);
  await withNewDrover((up) => memory(up, caller));
  await withNewDrover((up) =>
    withWorker(up, async (machine, daemon) => {
      await speed(up, caller, machine, daemon);
      await libraryMemory(caller, machine, daemon);
    }),
  );
});
