import { inPackage } from '@drover/config';
import { eventually } from '../eventually';
import { launch } from './programs';
import { freePort } from '../ports';

const START_PATIENCE = { timeoutMs: 100_000, intervalMs: 200 };

/**
 * A service of docker-compose.yml as a process, with its own command and environment. Only the
 * addresses change: `hosts` says where the other containers are, and `ports` where this one listens.
 */
export async function createReplica(name, { command, environment }, hosts, ports = {}) {
  const listening = { 9464: await freePort(), 1238: 0, ...ports };
  const onLoopback = (value) =>
    value.replace(/(?<=^|[/@])([\w.]+):(\d+)(?=$|\/)/, (address, host, port) =>
      host === '0.0.0.0' ? `127.0.0.1:${listening[port]}` : (hosts[address] ?? address),
    );
  const env = Object.fromEntries(
    Object.entries(environment).map(([variable, value]) => [variable, onLoopback(value)]),
  );
  const runs = [];
  const current = () => runs.at(-1);
  const start = () =>
    runs.push(launch([process.execPath, inPackage('apps/cli/bin/drover.js'), ...command], env));
  const get = (path) =>
    fetch(`http://127.0.0.1:${listening[9464]}${path}`, { signal: AbortSignal.timeout(10_000) });
  const metrics = async () => (await get('/metrics')).text();

  return {
    name,
    env,
    start,
    metrics,
    /** Starts it until it is ready, as `restart: unless-stopped` does. */
    up: () =>
      eventually(async () => {
        if (!current()?.isRunning()) start();
        const response = await get('/readyz').catch(() => null);
        if (!response?.ok)
          throw new Error(`The ${name} is not ready:\n${runs.map((one) => one.log()).join('')}`);
      }, START_PATIENCE),
    isActive: async () => /^drover_replica_active\S+ 1$/m.test(await metrics()),
    isRunning: () => current().isRunning(),
    log: () => runs.map((one) => one.log()).join(''),
    signal: (signal) => current().signal(signal),
    stop: (signal?) => current()?.stop(signal),
  };
}
