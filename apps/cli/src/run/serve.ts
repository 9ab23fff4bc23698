import { currentEnv, parseConfig } from '@drover/config';
import {
  jsonToStdout,
  runService,
  serveHealth,
  SERVICE_NAMES,
  type Service,
  type ServiceName,
} from '@drover/runtime';
import { Argument, Command } from 'commander';
import { SERVICES } from '../services';
import { Lifetime } from './lifetime';
import { withFlags, withGatewayOptions, type GatewayOptions } from './options';

export const serveCommand = (): Command =>
  withGatewayOptions(new Command('serve'))
    .description('Run one service on DROVER_NATS_URL, logging JSON')
    .addArgument(new Argument('<name>', 'the service').choices(SERVICE_NAMES))
    .action((name: ServiceName, flags: GatewayOptions) =>
      Lifetime.run((lifetime) => serve(name, flags, lifetime)),
    );

async function serve(name: ServiceName, flags: GatewayOptions, lifetime: Lifetime): Promise<void> {
  const config = parseConfig(withFlags(currentEnv(), flags));
  const service: Service = await SERVICES[name]();
  const running = await runService(service, { config, logSink: jsonToStdout });
  lifetime.defer(() => running.stop());
  lifetime.dependOn(running.ended);
  if (config.DROVER_HEALTH_LISTEN) {
    const health = await serveHealth(running.runtime, config.DROVER_HEALTH_LISTEN);
    lifetime.defer(() => health.close());
  }
}
