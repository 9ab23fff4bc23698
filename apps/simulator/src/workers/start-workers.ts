import { MINUTE, WorkerMode, type Caller, type Instant } from '@drover/fleet';
import { setTimeout } from 'node:timers/promises';
import type { Contract } from '../market/contract';
import type { ServedMarket } from '../vast/serve-market';
import { overHttp, run, runNow, toRules } from './calls';
import { PretendWorker, type WorkerOptions } from './worker';

const WATCH_GAP = 50;
const HEARTBEAT_GAP = 2 * MINUTE;
/** Long enough for Drover's own destroy to come first when all is well. */
const SELF_DESTROY_DELAY = 15 * MINUTE;

/** The worker that a rental's variables ask for. */
export function workerIn(contract: Contract, more: Partial<WorkerOptions> = {}): PretendWorker {
  const { env, disk_gb } = contract.order;
  return new PretendWorker({
    label: `C.${contract.id}`,
    machine: contract.machine,
    min_rate: Number(env.MIN_RATE ?? 0),
    mode: WorkerMode.safeParse(env.WORKER_MODE).data,
    disk_gb,
    restarts: () => contract.resumptions,
    onLog: (line) => contract.print(line),
    onDownload: (gb, at) => contract.downloads.push({ at, gb }),
    ...more,
  });
}

/** Boots a worker at once, straight against the fleet's rules, and returns its uuid. */
export function bootWorker(
  {
    label,
    caller,
    proofs_hr,
    now,
  }: { label: string; caller: Caller; proofs_hr: number; now: Instant },
  send: Parameters<typeof toRules>[1],
): string {
  const worker = new PretendWorker({ label, machine: { proofs_hr } });
  runNow(worker.boot(now), toRules(caller, send));
  return worker.uuid ?? '';
}

/**
 * Runs a worker in each rental that has a DROVER_WORKER_URL, for as long as its container runs.
 * `boot_gb` replaces the real size of a boot's download.
 */
export function startWorkers(
  market: ServedMarket,
  boot_gb?: number,
): { stop: () => Promise<void> } {
  const containers = new Map<Contract, { stopper: AbortController; ended: Promise<void> }>();
  /** A worker outlasts its container, as the disk does. */
  const workers = new WeakMap<Contract, PretendWorker>();
  const { speedup } = market.model;

  const timer = setInterval(() => {
    const now = Date.now();
    for (const [contract, { stopper }] of containers) {
      if (contract.isRunningAt(now)) continue;
      stopper.abort();
      containers.delete(contract);
    }
    for (const contract of market.model.live(now)) {
      const wanted = contract.isRunningAt(now) && contract.order.env.DROVER_WORKER_URL;
      if (!wanted || containers.has(contract)) continue;
      const stopper = new AbortController();
      const onDownload = (gb: number, at: Instant) =>
        contract.downloads.push({ at, gb: boot_gb ?? gb });
      const worker =
        workers.get(contract) ?? workerIn(contract, { speedup, hasWork: () => true, onDownload });
      workers.set(contract, worker);
      const ended = runContainer(contract, worker, market, stopper.signal);
      containers.set(contract, { stopper, ended });
    }
  }, WATCH_GAP);

  async function stop(): Promise<void> {
    clearInterval(timer);
    for (const { stopper } of containers.values()) stopper.abort();
    await Promise.all([...containers.values()].map(({ ended }) => ended));
  }
  return { stop };
}

/** Never rejects: what goes wrong is printed to the container's log. */
async function runContainer(
  contract: Contract,
  worker: PretendWorker,
  market: ServedMarket,
  signal: AbortSignal,
) {
  const { DROVER_WORKER_URL = '', DROVER_TOKEN = '' } = contract.order.env;
  const { speedup } = market.model;
  const sleep = (span: number) => setTimeout(span / speedup, null, { signal });
  try {
    while (!worker.isOver) {
      await run(worker.tick(Date.now()), overHttp(DROVER_WORKER_URL, DROVER_TOKEN, signal));
      await sleep(HEARTBEAT_GAP);
    }
    if (worker.directive !== 'stop') return;
    contract.print('told to stop; destroying this instance');
    const vast = overHttp(market.url, contract.container_key, signal);
    const destroy = { path: `/api/v0/instances/${contract.id}/`, body: {} };
    do await sleep(SELF_DESTROY_DELAY);
    while ((await vast(destroy, 'DELETE'))?.status !== 200);
  } catch (error) {
    if (!signal.aborted) contract.print(`worker failed: ${String(error)}`);
  }
}
