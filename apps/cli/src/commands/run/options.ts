import type { Env } from '@drover/config';
import type { Command } from 'commander';

export interface GatewayOptions {
  listen?: string;
  uiListen?: string;
  legacyListen?: string;
  legacyWorkers?: boolean;
}

export const withPorts = (command: Command, workers = '127.0.0.1:1235'): Command =>
  command
    .option('--listen <host:port>', `the workers' port (default: ${workers})`)
    .option('--ui-listen <host:port>', "the operators' port (default: 127.0.0.1:1236)");

export const withGatewayOptions = (command: Command): Command =>
  withPorts(command)
    .option(
      '--legacy-listen <host:port>',
      "a port for vast-manager's workers, which need no token there. Keep it behind a tunnel",
    )
    .option(
      '--legacy-workers',
      "the same on the workers' port, unless DROVER_PUBLIC_URL makes it public",
    );

/** Flags go before the environment. */
export const withFlags = (env: Env, flags: GatewayOptions): Env => ({
  ...env,
  DROVER_LISTEN: flags.listen ?? env.DROVER_LISTEN,
  DROVER_UI_LISTEN: flags.uiListen ?? env.DROVER_UI_LISTEN,
  DROVER_LEGACY_LISTEN: flags.legacyListen ?? env.DROVER_LEGACY_LISTEN,
  DROVER_LEGACY_WORKERS: flags.legacyWorkers ? 'true' : env.DROVER_LEGACY_WORKERS,
});
