import { Bus, pause, subjectOf, SUBJECTS } from '@drover/bus';
import { databaseUrl, parseConfig } from '@drover/config';
import { MINUTE, rfc3339 } from '@drover/fleet';
import { notifier } from '@drover/notifier';
import { ReadModel } from '@drover/read-model';
import { runService } from '@drover/runtime';
import { randomUUID } from 'node:crypto';
import { join } from 'node:path';
import { backup } from '../../apps/cli/src/data/backup';
import { rebuild } from '../../apps/cli/src/data/rebuild';
import { NOON, Scenario } from '../../libs/fleet/src/testing/scenario';
import { startNats } from '../support/nats';
import { startPostgres } from '../support/postgres';
import { removeDir, tempDir } from '../support/temp';

// `npm run bench -- store [EVENTS]`
const EVENTS = Number(process.argv[2] ?? 200_000);
const LIVE = 1000;
const MACHINES = 500;
const TRANSITIONS = 3000;

const folder = tempDir('bench');
const quietly = { show: () => undefined, note: console.log };
const report = (what, figure) => console.log(`${what.padEnd(56)} ${figure}`);
const percentile = (values, share) =>
  values.toSorted((a, b) => a - b)[Math.floor(values.length * share)];

/** One rental from its launch to its destruction, as the real rules record it. */
function lifecycle() {
  const drover = new Scenario();
  const uuid = drover.running(1);
  drover.send('operator.kill', { uuid });
  drover.lookUp(1);
  return drover.events.filter(({ subject }) => subject === uuid);
}

/** A rental a minute. The last thousand are still running. */
function* history() {
  const events = lifecycle();
  const count = Math.ceil(EVENTS / events.length);
  for (let n = 0, seq = 0; n < count; n++) {
    const [subject, time] = [randomUUID(), rfc3339(NOON + n * MINUTE)];
    yield events.slice(0, n < count - LIVE ? undefined : -2).map(({ type, data }) => {
      const value = {
        id: randomUUID(),
        type,
        subject,
        time,
        data: { ...data, machine_id: n % MACHINES },
      };
      return { seq: ++seq, subject: subjectOf(value), value };
    });
  }
}

/** The processor time is this process's alone, and holds on a busy machine too. */
async function rate(what, count, work) {
  const [began, cpuBefore] = [performance.now(), process.cpuUsage()];
  await work();
  const perSecond = Math.round((count * 1000) / (performance.now() - began));
  const { user, system } = process.cpuUsage(cpuBefore);
  const [cpu, memory] = [(user + system) / count, process.memoryUsage.rss() / 2 ** 20];
  report(what, `${perSecond} a second, ${cpu.toFixed(0)} µs of CPU each, ${memory.toFixed(0)} MB`);
}

async function latency(what, work) {
  const times = [];
  for (let run = 0; run < 21; run++) {
    const began = performance.now();
    await work();
    times.push(performance.now() - began);
  }
  report(what, `${percentile(times, 0.5).toFixed(1)} ms (first: ${times[0].toFixed(1)} ms)`);
}

async function withNats(options, work) {
  const nats = await startNats(options);
  const bus = await Bus.connect({ url: nats.url, name: 'bench' });
  try {
    await bus.createStreams();
    await work(bus, { DROVER_NATS_URL: nats.url, DROVER_DATA_DIR: folder });
  } finally {
    await bus.close();
    await nats.stop();
  }
}

async function readModel(bus, env) {
  let instances = 0;
  for (const entries of history()) {
    await bus.restoration.write('FLEET', entries);
    instances++;
  }
  const head = await bus.log.head();
  const middle = Date.parse((await bus.log.journal.at(Math.floor(head / 2))).value.time);
  console.log(`${head} events, ${LIVE} instances live`);
  await rate('baseline: reading and parsing the log', head, async () => {
    for await (const events of bus.log.scan()) void events;
  });

  const postgres = await startPostgres();
  try {
    for (const [name, url] of Object.entries({ SQLite: undefined, PostgreSQL: postgres.url })) {
      const config = parseConfig({ ...env, DROVER_DATABASE_URL: url });
      await rate(`${name}: rebuild`, head, () => rebuild(config, quietly));
      const model = new ReadModel(databaseUrl(config));
      await model.check();
      await latency(`${name}: the live instances`, () => model.instances.current());
      await latency(`${name}: the fleet half-way through the log`, () =>
        model.instances.at(middle),
      );
      await rate(`${name}: every instance, as for the costs`, instances, async () => {
        for await (const page of model.instances.scan({ from: 0, to: Number.MAX_SAFE_INTEGER }))
          void page;
      });
      await model.close();
    }
  } finally {
    await postgres.stop();
  }
  await rate('backup', head, () => backup(parseConfig(env), join(folder, 'backup'), quietly));
}

async function thread(bus, env) {
  const transition = lifecycle().find(({ type }) => type === 'drover.instance.running');
  let head = 0;
  const append = async () => ({ seq: head } = await bus.log.append(transition, Date.now(), head));
  await rate('baseline: synced appends, one in flight', TRANSITIONS, async () => {
    while (head < TRANSITIONS) await append();
  });

  const stopping = new AbortController();
  const batches = bus.thread.follow({ filter: SUBJECTS.thread('*'), signal: stopping.signal });
  async function told(seq) {
    while ((await batches.next()).value.at(-1).value.event.seq < seq);
  }
  const service = await runService(notifier, {
    config: parseConfig(env),
    logSink: () => undefined,
  });
  await service.active;
  await rate('notifier: a backlog into the synced thread', TRANSITIONS, () => told(head));

  const times = [];
  while (times.length < 500) {
    const [began, turn] = [performance.now(), pause(10)];
    await told((await append()).seq);
    times.push(performance.now() - began);
    await turn;
  }
  const [median, p99] = [0.5, 0.99].map((share) => percentile(times, share).toFixed(1));
  report('notifier: transition to thread, at 100 a second', `${median} ms (p99: ${p99} ms)`);
  stopping.abort();
  await batches.return();
  await service.stop();
}

void withNats({ syncAlways: true }, thread)
  .then(() => withNats({}, readModel))
  .finally(() => removeDir(folder));
