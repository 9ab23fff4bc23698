import 'reflect-metadata';
import { Bus, JetStreamTransport, messageOf, Unavailable, type EventConsumer } from '@drover/bus';
import {
  Catch,
  Module,
  type DynamicModule,
  type INestMicroservice,
  type LoggerService,
  type Provider,
  type RpcExceptionFilter,
  type Type,
} from '@nestjs/common';
import { NestFactory } from '@nestjs/core';
import { Gauge } from 'prom-client';
import { throwError, type Observable } from 'rxjs';
import type { Log } from './log';
import { Runtime, type Application } from './service';

@Module({})
class RuntimeModule {}

/** A service's module, with `Runtime` and `Bus` injectable throughout. */
export function rootModule(runtime: Runtime, module: Type, more: Provider[] = []): DynamicModule {
  const providers = [
    { provide: Runtime, useValue: runtime },
    { provide: Bus, useValue: runtime.bus },
    ...more,
  ];
  return { module: RuntimeModule, global: true, imports: [module], providers, exports: providers };
}

/** Nest's options for any application: its errors are thrown, and its start-up messages are debug lines. */
export const nestOptions = ({ log }: Runtime) => ({ abortOnError: false, logger: nestLogger(log) });

/** For a service whose `@MessagePattern` handlers take commands or queries. */
export async function startResponder(
  runtime: Runtime,
  module: Type,
  more?: Provider[],
): Promise<Application> {
  const options = { ...nestOptions(runtime), strategy: runtime.bus.requestTransport() };
  return listen(
    await NestFactory.createMicroservice(rootModule(runtime, module, more), options),
    runtime,
  );
}

/** For a service whose `@EventPattern` handlers take the log. `consumer` is one of its providers. */
export async function startConsumer(
  runtime: Runtime,
  module: Type,
  consumer: Type<EventConsumer>,
): Promise<Application> {
  const strategy = new JetStreamTransport(runtime.bus, () => app.get(consumer), runtime.isActive);
  const options = { ...nestOptions(runtime), strategy };
  const app: INestMicroservice = await NestFactory.createMicroservice(
    rootModule(runtime, module),
    options,
  );
  await listen(app, runtime);
  measureLag(runtime, strategy);
  return {
    async close() {
      // Nest would otherwise destroy the providers under a handler that is still running.
      await strategy.close();
      await app.close();
    },
  };
}

function measureLag({ bus, metrics }: Runtime, transport: JetStreamTransport): void {
  new Gauge({
    name: 'drover_consumer_lag_events',
    help: 'Events in the log that this consumer has yet to deal with',
    labelNames: ['consumer'],
    registers: [metrics],
    async collect() {
      this.set({ consumer: bus.name }, await transport.lag().catch(() => NaN));
    },
  });
}

async function listen(app: INestMicroservice, { log }: Runtime): Promise<Application> {
  app.useGlobalFilters(new ErrorCauseFilter(log));
  // This initialises it too. After `init`, Nest would run every start-up hook a second time.
  await app.listen().catch(async (error: unknown) => {
    // The start will be tried again, and must not find this one's loops still running.
    await app.close();
    throw error;
  });
  return app;
}

/** Nest would turn every error into "Internal server error". */
@Catch()
class ErrorCauseFilter implements RpcExceptionFilter<unknown> {
  constructor(private readonly log: Log) {}

  catch(error: unknown): Observable<never> {
    const unavailable = error instanceof Unavailable;
    if (!unavailable) this.log.error({ err: error }, messageOf(error));
    return throwError(() => ({ unavailable, message: messageOf(error) }));
  }
}

function nestLogger(log: Log): LoggerService {
  const at = (level: 'debug' | 'warn' | 'error') => (message: unknown) =>
    log[level](typeof message === 'string' ? message : messageOf(message));
  return { log: at('debug'), warn: at('warn'), error: at('error') };
}
