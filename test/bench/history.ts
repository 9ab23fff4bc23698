import { SUBJECTS } from '@drover/bus';
import assert from 'node:assert';
import { launchNats } from '../../libs/runtime/src/local/nats-server';
import { runDrover } from '../support/drover';
import { programPath } from '../support/programs';
import { heading, millisecondsOf, optionsOf, report, rounded } from './support/figures';
import { lifecycle } from './support/load';
import { LIVE, writeHistory } from './support/rentals';
import { benchEnv, benchmark, withBus, withUp } from './support/harness';

const options = optionsOf({ events: 1_000_000 });

/** Fills a data folder, without syncing, as if the thread had kept up all along. */
async function fill(dataDir, length) {
  const binary = programPath('nats-server');
  const nats = await launchNats({ binary, dataDir, password: 'bench', syncAlways: false });
  try {
    return await withBus(nats.url, async (bus) => {
      await bus.createStreams();
      const { events } = await writeHistory(bus, length);
      const { id, time, type, subject } = (await bus.log.stream.at(events)).value;
      const event = { seq: events, id, type, subject, actor: 'worker' };
      const entry = { time, role: 'system', text: 'The history ends here.', event };
      await bus.thread.append(SUBJECTS.thread('notifier'), entry);
      const readMs = await millisecondsOf(async () => {
        for await (const batch of bus.log.scan()) void batch;
      });
      return { events, readMs };
    });
  } finally {
    nats.signal('TERM');
    await nats.exited;
  }
}

/** From the command until a worker has been taken in and an operator has seen the fleet. */
function start(env) {
  const began = performance.now();
  return withUp(env, async ({ worker, operator, usage }) => {
    await lifecycle(worker);
    const { summary } = JSON.parse(await operator('/api/dashboard'));
    const seconds = (performance.now() - began) / 1000;
    assert(summary.running > LIVE, `Only ${summary.running} instances are running.`);
    const { node, nats } = usage();
    const cpu = rounded((node.cpuMs + nats.cpuMs) / 1000);
    const memory = `${rounded(node.peakMb)} MB, and nats-server ${rounded(nats.peakMb)}`;
    return {
      seconds,
      mb: node.peakMb + nats.peakMb,
      note: `${cpu} s of processor time; at most ${memory}`,
    };
  });
}

async function measure(length) {
  heading(`A log of ${rounded(length)} events, with ${rounded(LIVE)} instances running`);
  const hasTargets = length >= 1_000_000 || undefined;
  const env = await benchEnv();
  const { events, readMs } = await fill(env.DROVER_DATA_DIR, length);

  const rebuildMs = await millisecondsOf(async () => {
    const { code, stderr } = await runDrover(['rebuild'], env);
    assert.equal(code, 0, stderr);
  });
  report('drover rebuild, on SQLite', (1000 * events) / rebuildMs, '/s', {
    atLeast: hasTargets && 20_000,
    note: `ceiling ${rounded((1000 * events) / readMs)}: reading and parsing the log`,
  });

  // The first start finds no snapshot, and leaves one.
  const [cold, warm] = [await start(env), await start(env)];
  report('ready, with no snapshot', cold.seconds, 's', {
    atMost: hasTargets && (2 * readMs) / 1000,
    note: `ceiling ${rounded(readMs / 1000)}: reading and parsing the log`,
  });
  report('its memory, with nats-server', cold.mb, 'MB', {
    atMost: hasTargets && 500,
    note: cold.note,
  });
  report('ready', warm.seconds, 's', { under: hasTargets && 5, note: warm.note });
}

benchmark(() => measure(options.events));
