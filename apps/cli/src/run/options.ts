import type { Env } from '@drover/config';
import type { Command } from 'commander';

export interface GatewayOptions {
  listen?: string;
  uiListen?: string;
  legacyWorkers?: boolean;
}

export const withPorts = (command: Command): Command =>
  command
    .option('--listen <host:port>', "the workers' port (default: 127.0.0.1:1235)")
    .option('--ui-listen <host:port>', "the operators' port (default: 127.0.0.1:1236)");

export const withGatewayOptions = (command: Command): Command =>
  withPorts(command).option(
    '--legacy-workers',
    "admit workers with no token, as vast-manager did. Keep the workers' port behind a tunnel",
  );

/** Flags go before the environment. */
export const withFlags = (env: Env, flags: GatewayOptions): Env => ({
  ...env,
  DROVER_LISTEN: flags.listen ?? env.DROVER_LISTEN,
  DROVER_UI_LISTEN: flags.uiListen ?? env.DROVER_UI_LISTEN,
  DROVER_LEGACY_WORKERS: flags.legacyWorkers ? 'true' : env.DROVER_LEGACY_WORKERS,
});
