import { Bus, pause } from '@drover/bus';
import { startMarket } from '@drover/simulator';
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { freshEnv, startDrover } from '../../support/drover';
import { startNats } from '../../support/nats';
import useTempRoot from '../../support/temp-root';
import { client } from './load';

const MS_PER_TICK = 10;

/** Runs a benchmark, and removes every temporary folder that it made. */
export function benchmark(work) {
  useTempRoot();
  for (const signal of ['SIGINT', 'SIGTERM']) process.once(signal, () => process.exit(1));
  void work();
}

/** A process's processor time, memory and open files, from Linux's /proc. */
export function usageOf(pid) {
  const stat = readFileSync(`/proc/${pid}/stat`, 'utf8').split(') ')[1].split(' ');
  const status = readFileSync(`/proc/${pid}/status`, 'utf8');
  const megabytes = (field) => Number(new RegExp(`${field}:\\s+(\\d+)`).exec(status)[1]) / 1024;
  const cpuMs = (Number(stat[11]) + Number(stat[12])) * MS_PER_TICK;
  const files = readdirSync(`/proc/${pid}/fd`).length;
  return { cpuMs, mb: megabytes('VmRSS'), peakMb: megabytes('VmHWM'), files };
}

/** NODE_OPTIONS reaches Drover, so that it can be profiled. */
export const benchEnv = (more = {}) =>
  freshEnv({ NODE_OPTIONS: process.env.NODE_OPTIONS, ...more });

/** The built `drover up`, with its own nats-server, which syncs every write. */
export async function withUp(env, work) {
  const drover = await startDrover(env);
  process.once('exit', () => drover.child.kill('SIGKILL'));
  try {
    const read = (file) => readFileSync(join(env.DROVER_DATA_DIR, `nats-server.${file}`), 'utf8');
    if (!read('conf').includes('sync_interval: always')) {
      throw new Error('This nats-server cannot sync each write. Install 2.10 or later.');
    }
    const [, password] = /password: "(\w+)"/.exec(read('conf'));
    const [, address] = /client connections on (\S+)/.exec(read('log'));
    const workersUrl = `http://${env.DROVER_LISTEN}`;
    return await work({
      env,
      pid: drover.child.pid,
      workersUrl,
      natsUrl: `nats://drover:${password}@${address}`,
      worker: client(workersUrl, env.DROVER_JOIN_TOKEN),
      operator: client(env.DROVER_URL, env.DROVER_ADMIN_TOKEN),
      usage: () => ({ node: usageOf(drover.child.pid), nats: usageOf(Number(read('pid'))) }),
    });
  } finally {
    process.stderr.write((await drover.stop()).stderr);
  }
}

/** On a new data folder, and with a simulated marketplace, so that the provisioner is at work. */
export async function withNewDrover(work) {
  const market = await startMarket();
  try {
    const env = await benchEnv({ VAST_URL: market.url, VAST_API_KEY: market.key });
    return await withUp(env, (up) => work({ ...up, market }));
  } finally {
    await market.close();
  }
}

export async function withBus(url, work) {
  const bus = await Bus.connect({ url, name: 'bench' });
  try {
    return await work(bus);
  } finally {
    await bus.close();
  }
}

/** A nats-server with Drover's streams and no service. */
export async function withBareNats(options, work) {
  const nats = await startNats(options);
  try {
    return await withBus(nats.url, async (bus) => {
      await bus.createStreams();
      return work(bus, nats);
    });
  } finally {
    await nats.stop();
  }
}

/** Waits until the thread has an entry for each of the four steps of so many lifecycles. */
export async function threadReaches(operator, lifecycles) {
  const told = async () => JSON.parse(await operator('/api/agent/thread?tail=1')).entries[0].seq;
  while ((await told()) < 4 * lifecycles) await pause(20);
}
