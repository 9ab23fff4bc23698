import { Bus, Lease, pause, SUBJECTS, Unavailable } from '@drover/bus';
import { required, type Config } from '@drover/config';
import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { Registry } from 'prom-client';
import { createLog, toLogLine, type LogSink } from './log';
import { Runtime, type Application, type Listening, type Service } from './service';

interface RunOptions {
  config: Config;
  logSink: LogSink;
  /** Something else keeps two from running at once, so there is no lease to wait for. */
  isAlone?: boolean;
  /** A connection to share with the other services of this process. */
  shared?: Bus;
}

interface RunningService<App extends Application = Application> {
  runtime: Runtime;
  /** Resolves when it first becomes the active replica. */
  active: Promise<App>;
  /** Resolves after `stop`, and rejects if the service cannot go on. */
  ended: Promise<void>;
  stop(): Promise<void>;
}

const RETRY_PAUSE_MS = 500;

/** Connects a service, and runs it whenever it is the active replica. */
export async function runService<App extends Application>(
  service: Service<App>,
  { config, logSink, isAlone, shared }: RunOptions,
): Promise<RunningService<App>> {
  const { name } = service;
  const holder = isAlone ? 'up' : randomUUID();
  const toStream: LogSink = (record) => {
    // The operator's console shows these. Without NATS, the other sink is enough.
    bus.logs.append(SUBJECTS.serviceLogs(name), [toLogLine(record)]).catch(() => 0);
  };
  const log = createLog(name, config, [logSink, toStream]);
  const url = required(config, 'DROVER_NATS_URL');
  const warn = (message: string) => log.warn(message);
  const bus: Bus = shared?.lend(name, warn) ?? (await Bus.connect({ url, name, warn }));

  let ports: Listening | undefined;
  let lease: Lease | null = null;
  const isActive = () => service.scalesOut === true || lease?.isHeld === true;
  const leaseError = () => lease?.lastError ?? null;
  const runtime = new Runtime(config, bus, log, new Registry(), isActive, leaseError);
  const stopping = new AbortController();
  const { signal } = stopping;
  const stopped = once(signal, 'abort');

  async function serve(onActive: (app: App) => void, until: Promise<unknown>): Promise<void> {
    try {
      const app = await service.start(runtime, ports);
      log.info(`The ${name} has started.`);
      onActive(app);
      await until;
      await app.close();
    } catch (error) {
      if (!(error instanceof Unavailable)) throw error;
      log.warn(`The ${name} cannot start yet: ${error.message}`);
      await pause(RETRY_PAUSE_MS, signal);
    } finally {
      runtime.metrics.clear();
    }
  }

  async function runWhileActive(onActive: (app: App) => void): Promise<void> {
    while (!signal.aborted) {
      if (!service.scalesOut) {
        const onWait = onlyOnce(() => log.info(`The ${name} is standing by.`));
        const claim = { service: name, holder, isAlone, peer: ports?.peer };
        lease = await Lease.acquire(bus.leases, { ...claim, signal, onWait });
        if (!lease) return;
      }
      try {
        await serve(onActive, lease ? Promise.race([stopped, lease.ended]) : stopped);
      } finally {
        await lease?.release();
      }
    }
  }

  try {
    await service.prepare?.(runtime);
    ports = await service.listen?.(runtime);
  } catch (error) {
    await bus.close();
    throw error;
  }
  const background = service.background?.(runtime);
  let onActive: (app: App) => void;
  const firstActive = new Promise<App>((resolve) => (onActive = resolve));
  const ended = runWhileActive((app) => onActive(app)).finally(async () => {
    await background?.stop();
    await ports?.close();
    await bus.close();
  });
  const active = Promise.race([firstActive, ended.then(() => firstActive)]);
  // A caller may watch either promise. Both reject with the same error.
  active.catch(() => undefined);
  return {
    runtime,
    active,
    ended,
    async stop() {
      stopping.abort();
      await ended.catch(() => undefined);
    },
  };
}

function onlyOnce(action: () => void): () => void {
  let done = false;
  return () => {
    if (!done) action();
    done = true;
  };
}
