// The figures in docs/reference/measurements.md. `npm run bench -- agent [tokens] [size] [latency]`
import { setTimeout as sleep } from 'node:timers/promises';
import { DAY, HOUR, MINUTE, SECOND, sum } from '@drover/fleet';
import { Random } from '@drover/simulator';
import { tokensIn } from '../../apps/agent/src/prompt/tokens';
import { RATE } from '../../apps/agent/src/check/sandbox';
import { burstyArrivals } from '../../apps/simulator/src/curio';
import { AgentSim, fleetOf, modelAt, MORNING } from '../agent/harness';
import { startLive } from '../agent/live';
import { eventually } from '../support/eventually';
import { startModel } from '../support/model';

const READING = 30 * SECOND;
const TIMER = 5 * MINUTE;
const BUDGET = 24_000;

/** One reading's worth of life: rentals, boots of an hour, a failure in ten, work and drains. */
function live(sim: AgentSim, random: Random, queue: { pending: number }) {
  for (const { uuid, state, rental, created_at } of sim.fleet.instances.values()) {
    const step = { caller: { auth: 'instance', uuid }, uuid } as const;
    const age = sim.now - created_at;
    if (state === 'launching' && !rental) sim.rent(uuid);
    else if (state === 'killed')
      sim.must('market.look_up', { vast_id: rental.vast_id, rental: null });
    else if (state === 'launching' && age > 10 * MINUTE)
      sim.must('worker.register', { ...step, label: 'w' });
    else if (state === 'registered' && age > 30 * MINUTE) sim.must('worker.params_done', step);
    else if (state === 'params_done' && age > 58 * MINUTE)
      sim.must('worker.bench_done', { ...step, rate: random.chance(0.1) ? 20 : RATE });
    else if (state === 'bench_done' && age > HOUR) sim.must('worker.running', step);
    else if (state === 'running' || state === 'draining') {
      const busy = state === 'running' && queue.pending > 0;
      if (busy) queue.pending = Math.max(0, queue.pending - (RATE * READING) / HOUR);
      sim.beat(uuid, busy);
    }
  }
}

async function busyDay(seed: number) {
  const server = await startModel();
  const sim = new AgentSim(await modelAt(server));
  const random = new Random(seed);
  const arrivals = burstyArrivals(new Random(seed), MORNING);
  const queue = { pending: 0 };
  const threadAtTicks: number[] = [];
  let [next, proofs] = [arrivals.next().value, 0];
  while (sim.now < MORNING + DAY) {
    sim.now += READING;
    for (; next <= sim.now; next = arrivals.next().value, proofs++) queue.pending++;
    live(sim, random, queue);
    sim.demand(Math.ceil(queue.pending));
    await sim.look();
    if ((sim.now - MORNING) % TIMER === 0)
      threadAtTicks.push(sum(sim.thread.map(({ text }) => tokensIn(text))));
  }
  await server.stop();

  const sizes = server.requests.map(({ body }) => tokensIn(body));
  const [first] = server.requests;
  const prefix = tokensIn(first.body) - tokensIn(first.prompt);
  // The timer is given every advantage: one request a turn, and no observation but the thread.
  const timer = sum(threadAtTicks.map((thread) => Math.min(BUDGET, prefix + thread)));
  return {
    proofs,
    transitions: sim.events.filter(({ data }) => 'to' in data).length,
    requests: sizes.length,
    largest: Math.max(...sizes),
    tokens: sum(sizes),
    'of which the fixed prefix': prefix * sizes.length,
    'five-minute timer': timer,
  };
}

async function tokens() {
  console.log('Input tokens in a busy day, as the agent estimates them, by seed');
  console.table({ 1: await busyDay(1), 2: await busyDay(2), 3: await busyDay(3) });
}

async function size() {
  const server = await startModel(() => 'Nothing to do.');
  const sizes = {};
  for (const count of [10, 100, 1000]) {
    server.requests = [];
    await fleetOf(count, await modelAt(server)).look();
    sizes[count] = tokensIn(server.requests[0].body);
  }
  await server.stop();
  console.log("Tokens in a run's first request, by the number of workers", sizes);
}

async function latency() {
  const { model, register, stop } = await startLive();
  const delays = [];
  for (let sample = 0; sample < 20; sample++) {
    const sent = performance.now();
    const uuid = await register(`worker-${sample}`);
    const { at } = await eventually(
      () =>
        model.requests.find(({ prompt }) => prompt.includes(`uuid=${uuid}`)) ?? Promise.reject(),
    );
    delays.push(Math.round(at - sent - SECOND));
    await sleep(200);
  }
  await stop();
  delays.sort((a, b) => a - b);
  console.log(
    `From a worker's command to the model's request, beyond the debounce of 1 s: median ${delays[10]} ms, worst ${delays.at(-1)} ms of ${delays.length}`,
  );
}

async function main() {
  const wanted = process.argv.slice(2);
  for (const [name, part] of Object.entries({ tokens, size, latency })) {
    if (wanted.length === 0 || wanted.includes(name)) await part();
  }
}

void main();
