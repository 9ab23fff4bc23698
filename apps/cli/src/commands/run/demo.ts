import { createClient } from '@drover/api';
import { endpointText, parseConfig, proofEndpoint, type Config, type Env } from '@drover/config';
import { Shutdown } from '@drover/runtime';
import { DEMO_SETTINGS, startMarket, startSimulation } from '@drover/simulator';
import { Command } from 'commander';
import getPort from 'get-port';
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import colors from 'picocolors';
import { withFlags, withPorts, type GatewayOptions } from './options';
import { printLines, printThread, signInLink, startDrover } from './foreground';

/** All that the demo takes from the environment. Nothing in here can reach a real account. */
const INHERITED = [
  'DROVER_LISTEN',
  'DROVER_UI_LISTEN',
  'DROVER_ADMIN_TOKEN',
  'DROVER_VIEWER_TOKEN',
  'DROVER_JOIN_TOKEN',
  'DROVER_LOG_LEVEL',
];

export const demoCommand = (): Command =>
  withPorts(new Command('demo'), 'a free one')
    .description('Run Drover on a simulated marketplace and queue. Nothing is rented or kept')
    .action((flags: GatewayOptions) => Shutdown.manage((shutdown) => demo(flags, shutdown)));

async function demo(flags: GatewayOptions, shutdown: Shutdown): Promise<void> {
  // Not `.env`, which holds the ports and the tokens of the real Drover.
  const env = withFlags(process.env, flags);
  const base = await withDemoPorts(Object.fromEntries(INHERITED.map((name) => [name, env[name]])));
  const dataDir = mkdtempSync(join(tmpdir(), 'drover-demo-'));
  shutdown.defer(() => rmSync(dataDir, { recursive: true, force: true }));
  const market = await startMarket();
  shutdown.defer(() => market.close());

  const config = {
    ...base,
    DROVER_DATA_DIR: dataDir,
    DROVER_DEMO: true,
    VAST_URL: market.url,
    VAST_API_KEY: market.key,
  };
  const drover = await startDrover(config, shutdown);
  const { operatorsUrl, adminToken } = drover;
  const setToken = base.DROVER_ADMIN_TOKEN ? '' : ` DROVER_ADMIN_TOKEN=${adminToken}`;
  printLines(
    colors.bold('Drover demo: the marketplace, the workers and Curio are simulated.'),
    'No money is spent, and a minute of a boot passes in a second. Ctrl-C stops it.',
    '',
    `  Sign in   ${signInLink(drover, base)}`,
    `  Commands  DROVER_URL=${operatorsUrl}${setToken} npm start -- status`,
    '',
  );
  await printThread(drover.config, shutdown);

  await createClient({ url: operatorsUrl, token: adminToken }).configure(DEMO_SETTINGS);
  const simulation = startSimulation({ market, dispatcher: proofEndpoint(config) });
  shutdown.defer(() => simulation.stop());
}

/** By default it stays off the real workers' port, and takes the operators' one if it is free. */
async function withDemoPorts(env: Env): Promise<Config> {
  const config = parseConfig({ ...env, DROVER_LISTEN: env.DROVER_LISTEN ?? '127.0.0.1:0' });
  const { DROVER_LISTEN: workers, DROVER_UI_LISTEN: operators } = config;
  const port = workers.port || (await getPort(workers));
  const host = ['0.0.0.0', '::'].includes(workers.host) ? '127.0.0.1' : workers.host;
  return {
    ...config,
    DROVER_LISTEN: { ...workers, port },
    DROVER_UI_LISTEN: env.DROVER_UI_LISTEN
      ? operators
      : { ...operators, port: await getPort(operators) },
    DROVER_PUBLIC_URL: `http://${endpointText({ host, port })}`,
  };
}
