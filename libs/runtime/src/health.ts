import { isBeingRenewed, messageOf, Unavailable } from '@drover/bus';
import { SetupError, type Address } from '@drover/config';
import { once } from 'node:events';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { collectDefaultMetrics, Gauge, Registry } from 'prom-client';
import type { Runtime } from './service';

interface HealthPort {
  port: number;
  close(): Promise<void>;
}

type Page = [status: number, body: string];

/** Serves one replica's probes and metrics. It asks for no token, so keep it on a private network. */
export async function serveHealth(runtime: Runtime, { host, port }: Address): Promise<HealthPort> {
  const registries = [replicaMetrics(runtime), runtime.metrics];

  async function page(url = ''): Promise<Page> {
    const [path, query] = url.split('?');
    switch (path) {
      case '/healthz':
        return [200, 'ok\n'];
      case '/readyz':
        if (!(await runtime.bus.isReachable())) throw new Unavailable('NATS is out of reach.');
        // For routing: proofs and the dashboard must go on while nothing can be recorded.
        if (query !== 'local') await requireReady(runtime);
        return [200, 'ok\n'];
      case '/metrics':
        return [200, (await Promise.all(registries.map((one) => one.metrics()))).join('\n')];
      default:
        return [404, 'This port has /healthz, /readyz and /metrics\n'];
    }
  }

  const server = createServer((request, response) => {
    void page(request.url)
      .catch((error: unknown): Page => [503, `${messageOf(error)}\n`])
      .then(([status, body]) => {
        response.writeHead(status, { 'content-type': runtime.metrics.contentType }).end(body);
      });
  });
  await once(server.listen(port, host), 'listening').catch((error: unknown) => {
    throw new SetupError(`DROVER_HEALTH_LISTEN cannot be used: ${messageOf(error)}`);
  });
  return {
    port: (server.address() as AddressInfo).port,
    async close() {
      server.close().closeAllConnections();
      await once(server, 'close');
    },
  };
}

/** A standby controller does not depend on the active one's answer, or it could never replace it. */
async function requireReady({ bus, isActive }: Runtime): Promise<void> {
  const standsBy = bus.name === 'controller' && !isActive();
  const isNext = standsBy && isBeingRenewed(bus.leases, bus.name).catch(() => false);
  await bus.probeController().catch(async (error: unknown) => {
    if (!(await isNext)) throw error;
  });
}

/** These outlast `runtime.metrics`, which a standby has none of. */
function replicaMetrics({ bus, isActive }: Runtime): Registry {
  const register = new Registry();
  register.setDefaultLabels({ component: bus.name });
  collectDefaultMetrics({ register });
  new Gauge({
    name: 'drover_replica_active',
    help: 'One while this replica does the work, zero while it stands by',
    registers: [register],
    collect() {
      this.set(isActive() ? 1 : 0);
    },
  });
  return register;
}
