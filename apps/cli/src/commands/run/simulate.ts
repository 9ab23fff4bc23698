import { createClient } from '@drover/api';
import { currentEnv, parseConfig, proofEndpoint, required, SetupError } from '@drover/config';
import { Shutdown } from '@drover/runtime';
import { DEMO_SETTINGS, startMarket, startSimulation } from '@drover/simulator';
import { Command } from 'commander';
import { setTimeout as sleep } from 'node:timers/promises';
import { printLines } from './foreground';

const RETRY_PAUSE_MS = 500;

export const simulateCommand = (): Command =>
  new Command('simulate')
    .description(
      "Serve the demo's marketplace on DROVER_LISTEN, with VAST_API_KEY as its key, " +
        'set up the Drover at DROVER_URL, and call its DROVER_PROOF_LISTEN as Curio',
    )
    .action(() => Shutdown.manage(simulate));

async function simulate(shutdown: Shutdown): Promise<void> {
  const config = parseConfig(currentEnv());
  const { DROVER_URL: operatorsUrl, DROVER_LISTEN: address, VAST_API_KEY: key } = config;
  const adminToken = required(config, 'DROVER_ADMIN_TOKEN');
  if (key === undefined) {
    throw new SetupError(
      'The simulator has no key. Start the demo with: docker compose --env-file infra/demo.env up',
    );
  }
  const market = await startMarket({ ...address, key });
  shutdown.defer(() => market.close());

  // With these settings and this queue, a Drover on a real account would rent real machines.
  printLines('Waiting for Drover to call this marketplace. Until then, nothing is sent to it.');
  while (market.model.account.calls.length === 0) await sleep(RETRY_PAUSE_MS);
  const client = createClient({ url: operatorsUrl, token: adminToken });
  await client.configure(DEMO_SETTINGS);

  const simulation = startSimulation({ market, dispatcher: proofEndpoint(config) });
  shutdown.defer(() => simulation.stop());
  printLines(
    'The marketplace, the workers and Curio are simulated. A minute of a boot passes in a second.',
  );
}
