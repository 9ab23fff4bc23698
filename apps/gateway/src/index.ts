import type { Application, Runtime, Service } from '@drover/runtime';
import { openPort } from './http/port';
import { Traffic } from './http/traffic';
import { OPERATORS_PORT } from './operators/port';
import { announceListening } from './workers/listening';
import { WORKERS_PORT } from './workers/port';

export interface Gateway extends Application {
  workersUrl: string;
  operatorsUrl: string;
}

/** HTTP in: authenticates, validates, sends commands, answers queries and streams events. */
export const gateway: Service<Gateway> = { name: 'gateway', scalesOut: true, start };

async function start(runtime: Runtime): Promise<Gateway> {
  const traffic = new Traffic(runtime.metrics);
  const workers = await openPort(runtime, traffic, WORKERS_PORT);
  const operators = await openPort(runtime, traffic, OPERATORS_PORT).catch(
    async (error: unknown) => {
      await workers.close();
      throw error;
    },
  );
  const listening = announceListening(runtime);
  return {
    workersUrl: workers.url,
    operatorsUrl: operators.url,
    async close() {
      await Promise.all([listening.stop(), workers.close(), operators.close()]);
    },
  };
}
