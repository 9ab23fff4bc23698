import assert from 'node:assert';
import { heading, millisecondsOf, optionsOf, report, rounded } from './support/figures';
import { client, inClients, lifecycle } from './support/load';
import { appender } from './support/rentals';
import { benchmark, threadReaches, withBareNats, withNewDrover } from './support/harness';

// With --url it drives that workers' port, Drover's or vast-manager's, and leaves its workers there.
const { url, token, clients, count } = optionsOf({ url: '', token: '', clients: 32, count: 1000 });
const WARM_UP = Math.ceil(count / 10);
const EVENTS_EACH = 4;

async function perSecond(times, atOnce, work) {
  return (1000 * times) / (await millisecondsOf(() => inClients(atOnce, times, work)));
}

async function elsewhere() {
  const call = client(url, token);
  const run = (times) => perSecond(times, clients, () => lifecycle(call));
  await run(WARM_UP);
  report('lifecycles', await run(count), '/s');
}

async function ceiling(bus) {
  const append = appender(bus);
  await perSecond(WARM_UP, 1, append);
  return perSecond(count, 1, append);
}

async function drover({ worker, operator, usage }, appends) {
  const run = (times) => perSecond(times, clients, () => lifecycle(worker));
  await run(WARM_UP);
  const before = usage();
  const rate = await run(count);
  const lagMs = await millisecondsOf(() => threadReaches(operator, WARM_UP + count));
  const after = usage();
  assert.equal(JSON.parse(await operator('/api/dashboard')).summary.running, WARM_UP + count);

  report('lifecycles', rate, '/s');
  report('share of the ceiling', (100 * rate * EVENTS_EACH) / appends, '%', {
    atLeast: 50,
    note: `ceiling ${rounded(appends / EVENTS_EACH)}: ${rounded(appends)} bare synced appends`,
  });
  report('until the thread has caught up', lagMs, 'ms');
  const cpu = (part) => (after[part].cpuMs - before[part].cpuMs) / count;
  report('processor time for each', cpu('node') + cpu('nats'), 'ms', {
    note: `of which nats-server ${rounded(cpu('nats'))}`,
  });
}

benchmark(async () => {
  heading(`${rounded(count)} lifecycles of four calls, from ${clients} clients`);
  if (url) return elsewhere();
  const appends = await withBareNats({ syncAlways: true }, ceiling);
  await withNewDrover((up) => drover(up, appends));
});
