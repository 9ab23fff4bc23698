import { SUBJECTS } from '@drover/bus';
import { databaseUrl, parseConfig } from '@drover/config';
import { notifier } from '@drover/notifier';
import { ReadModel } from '@drover/read-model';
import { runService } from '@drover/runtime';
import { join } from 'node:path';
import { backup, rebuild } from '../../apps/cli/src/commands/data';
import { startPostgres } from '../support/postgres';
import { tempDir } from '../support/temp';
import { millisecondsOf, percentile } from './support/figures';
import { benchmark, withBareNats } from './support/harness';
import { inClients } from './support/load';
import { appender, LIVE, writeHistory } from './support/rentals';

// `npm run bench -- store [EVENTS]`
const EVENTS = Number(process.argv[2] ?? 200_000);
const TRANSITIONS = 3000;

const quietly = { show: () => undefined, note: console.log };
const report = (what, figure) => console.log(`${what.padEnd(56)} ${figure}`);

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
  const times = await inClients(1, 21, () => millisecondsOf(work));
  report(what, `${percentile(times, 0.5).toFixed(1)} ms (first: ${times[0].toFixed(1)} ms)`);
}

const withNats = (options, work) =>
  withBareNats(options, (bus, { url }) =>
    work(bus, { DROVER_NATS_URL: url, DROVER_DATA_DIR: tempDir('data') }),
  );

async function readModel(bus, env) {
  const { rentals: instances, events: head } = await writeHistory(bus, EVENTS);
  const middle = Date.parse((await bus.log.stream.at(Math.floor(head / 2))).value.time);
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
  await rate('backup', head, () => backup(parseConfig(env), join(tempDir(), 'backup'), quietly));
}

async function thread(bus, env) {
  const append = appender(bus);
  await rate('baseline: synced appends, one in flight', TRANSITIONS, () =>
    inClients(1, TRANSITIONS, append),
  );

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
  await rate('notifier: a backlog into the synced thread', TRANSITIONS, () => told(TRANSITIONS));
  stopping.abort();
  await batches.return();
  await service.stop();
}

benchmark(async () => {
  await withNats({ syncAlways: true }, thread);
  await withNats({}, readModel);
});
