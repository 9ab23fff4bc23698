import { currentEnv, parseConfig } from '@drover/config';
import {
  jsonToStdout,
  keepHeapSmall,
  runService,
  serveHealth,
  SERVICE_NAMES,
  Shutdown,
  type Service,
  type ServiceName,
} from '@drover/runtime';
import { Argument, Command } from 'commander';
import { withFlags, withGatewayOptions, type GatewayOptions } from './options';
import { SERVICES } from './services';

export const serveCommand = (): Command =>
  withGatewayOptions(new Command('serve'))
    .description('Run one service on DROVER_NATS_URL, logging JSON')
    .addArgument(new Argument('<name>', 'the service').choices(SERVICE_NAMES))
    .action((name: ServiceName, flags: GatewayOptions) =>
      Shutdown.manage((shutdown) => serve(name, flags, shutdown)),
    );

async function serve(name: ServiceName, flags: GatewayOptions, shutdown: Shutdown): Promise<void> {
  const config = parseConfig(withFlags(currentEnv(), flags));
  keepHeapSmall();
  const service: Service = await SERVICES[name]();
  const running = await runService(service, { config, logSink: jsonToStdout });
  shutdown.defer(() => running.stop());
  shutdown.triggerOn(running.ended);
  if (config.DROVER_HEALTH_LISTEN) {
    const health = await serveHealth(running.runtime, config.DROVER_HEALTH_LISTEN);
    shutdown.defer(() => health.close());
  }
}
