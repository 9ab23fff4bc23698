import { FleetReplica } from '@drover/bus';
import type { Application, Runtime, Service } from '@drover/runtime';
import { announceListening } from './http/health.controller';
import { RequestMetrics } from './http/metrics';
import { openPort, type Port, type PortConfig } from './http/port';
import { OPERATORS_PORT } from './operators/port';
import { LEGACY_PORT, refuseOpenPublicPort, WORKERS_PORT } from './workers/port';

export interface Gateway extends Application {
  workersUrl: string;
  legacyUrl: string | undefined;
  operatorsUrl: string;
}

/** HTTP in: authenticates, validates, sends commands, answers queries and streams events. */
export const gateway: Service<Gateway> = {
  name: 'gateway',
  scalesOut: true,
  prepare: ({ config }) => refuseOpenPublicPort(config),
  start,
};

async function start(runtime: Runtime): Promise<Gateway> {
  const replica = await FleetReplica.open(runtime.bus);
  const shared = { runtime, replica, requests: new RequestMetrics(runtime.metrics) };
  const ports: Port[] = [];
  async function closeAll(): Promise<void> {
    await Promise.all(ports.map((port) => port.close()));
    await replica.close();
  }
  async function open(plan: PortConfig): Promise<string> {
    const port = await openPort(shared, plan).catch(async (error: unknown) => {
      await closeAll();
      throw error;
    });
    ports.push(port);
    return port.url;
  }

  const workersUrl = await open(WORKERS_PORT);
  const legacyUrl = runtime.config.DROVER_LEGACY_LISTEN && (await open(LEGACY_PORT));
  const operatorsUrl = await open(OPERATORS_PORT);
  const listening = announceListening(runtime);
  return {
    workersUrl,
    legacyUrl,
    operatorsUrl,
    async close() {
      await Promise.all([listening.stop(), closeAll()]);
    },
  };
}
