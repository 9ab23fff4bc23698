import {
  currentEnv,
  endpointText,
  generatedPath,
  parseConfig,
  proofEndpoint,
} from '@drover/config';
import { Shutdown } from '@drover/runtime';
import { Command } from 'commander';
import colors from 'picocolors';
import { withFlags, withGatewayOptions, type GatewayOptions } from './options';
import { printLines, printThread, signInLink, startDrover } from './foreground';

export const upCommand = (): Command =>
  withGatewayOptions(new Command('up'))
    .description('Run every service in one process, with its own nats-server unless one is named')
    .action((flags: GatewayOptions) => Shutdown.manage((shutdown) => up(flags, shutdown)));

async function up(flags: GatewayOptions, shutdown: Shutdown): Promise<void> {
  const given = parseConfig(withFlags(currentEnv(), flags));
  const drover = await startDrover(given, shutdown);
  await printThread(drover.config, shutdown);

  // Output that no terminal takes is kept, as by journald, where others can read it.
  const link =
    given.DROVER_ADMIN_TOKEN !== undefined || process.stdout.isTTY
      ? signInLink(drover, given)
      : `${drover.operatorsUrl}/#token=<the contents of ${generatedPath(given, 'DROVER_ADMIN_TOKEN')}>`;
  printLines(
    colors.bold('Drover is up.'),
    `  Sign in   ${link}`,
    `  Workers   ${drover.workersUrl}`,
    `  Curio     ${endpointText(proofEndpoint(given))}`,
    `  Data      ${given.DROVER_DATA_DIR}`,
    ...(given.VAST_API_KEY ? [] : ['VAST_API_KEY is not set, so nothing can be rented yet.']),
    '',
  );
}
