import { pause, LOW_LATENCY } from '@drover/bus';
import assert from 'node:assert';
import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { get } from 'node:http';
import { createInterface } from 'node:readline';
import { eventually } from '../support/eventually';
import { heading, optionsOf, percentile, report, rounded } from './support/figures';
import { atRate, inClients, lifecycle } from './support/load';
import { appender } from './support/rentals';
import { benchmark, withBareNats, withBus, withNewDrover } from './support/harness';

const { rate, seconds, subscribers, instances } = optionsOf({
  rate: 100,
  seconds: 20,
  subscribers: 10,
  instances: 1000,
});
const under = instances <= 1000 ? 50 : undefined;
const STEPS = ['/param-done', '/bench-done', '/running'];
const STATES = ['registered', 'params_done', 'bench_done', 'running'];

/** From a bare synced append to its arrival at a reader of the stream. */
async function ceiling(bus) {
  const [append, stopping, times] = [appender(bus), new AbortController(), []];
  const batches = bus.log.stream.follow({ longestDelayMs: 0, signal: stopping.signal });
  while (times.length < 500) {
    const began = performance.now();
    await Promise.all([batches.next(), append()]);
    times.push(performance.now() - began);
    await pause(1000 / rate);
  }
  stopping.abort();
  await batches.return();
  return percentile(times, 0.99);
}

/** When each transition arrived, by `UUID STATE`. */
class Arrivals extends Map<string, number> {
  note({ subject, type }) {
    this.set(`${subject} ${type.split('.').at(-1)}`, performance.now());
  }
}

async function subscribe({ DROVER_URL, DROVER_ADMIN_TOKEN }) {
  const headers = { authorization: `Bearer ${DROVER_ADMIN_TOKEN}` };
  const [response] = await once(get(`${DROVER_URL}/api/events/stream`, { headers }), 'response');
  const arrivals = new Arrivals();
  createInterface(response)
    .on('line', (line) => line.startsWith('data:') && arrivals.note(JSON.parse(line.slice(5))))
    .on('error', () => undefined);
  return arrivals;
}

/** Gives when each transition's request was sent. A worker's steps are spread over the run. */
async function load(worker) {
  const workers = Math.ceil((rate * seconds) / STATES.length);
  const latest = [];
  return atRate(rate, workers * STATES.length, async (n) => {
    const [index, step] = [n % workers, Math.floor(n / workers)];
    const sentAt = performance.now();
    latest[index] =
      step === 0
        ? worker('/register', { label: randomUUID() }).then((reply) => JSON.parse(reply).uuid)
        : latest[index].then((uuid) =>
            worker(STEPS[step - 1], { uuid, rate: 60 }).then(() => uuid),
          );
    return { key: `${await latest[index]} ${STATES[step]}`, sentAt };
  });
}

async function drover({ env, worker }, bus, bareMs) {
  await inClients(4, instances, () => lifecycle(worker));
  const [thread, stopping] = [new Arrivals(), new AbortController()];
  const following = (async () => {
    for await (const entries of bus.thread.follow({ ...LOW_LATENCY, signal: stopping.signal })) {
      for (const { value } of entries) if (value.event) thread.note(value.event);
    }
  })();
  const patiently = (isSo) => eventually(() => assert(isSo(), 'A transition has not arrived.'));
  await patiently(() => thread.size >= instances * STATES.length);
  const streams = await Promise.all(Array.from({ length: subscribers }, () => subscribe(env)));

  const sent = await load(worker);
  const readers = { thread: [thread], [`${subscribers} subscribers`]: streams };
  for (const [name, all] of Object.entries(readers)) {
    await patiently(() => all.every((arrivals) => sent.every(({ key }) => arrivals.has(key))));
    const times = all.flatMap((arrivals) =>
      sent.map(({ key, sentAt }) => arrivals.get(key) - sentAt),
    );
    const note = `median ${rounded(percentile(times, 0.5))}; ceiling ${rounded(bareMs)}: bare append to reader`;
    report(`request to ${name}, p99`, percentile(times, 0.99), 'ms', { under, note });
  }
  stopping.abort();
  await following;
}

benchmark(async () => {
  heading(`${rate} transitions a second for ${seconds} s, beside ${rounded(instances)} instances`);
  const bareMs = await withBareNats({ syncAlways: true }, ceiling);
  await withNewDrover((up) => withBus(up.natsUrl, (bus) => drover(up, bus, bareMs)));
});
