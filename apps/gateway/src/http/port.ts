import type { Route } from '@drover/api';
import { FleetReplica, messageOf, pause } from '@drover/bus';
import { required, SetupError } from '@drover/config';
import { nestOptions, rootModule, type Runtime } from '@drover/runtime';
import type { Type } from '@nestjs/common';
import { NestFactory } from '@nestjs/core';
import { FastifyAdapter, type NestFastifyApplication } from '@nestjs/platform-fastify';
import type { FastifyInstance, FastifyReply, FastifyRequest } from 'fastify';
import type { Server, ServerResponse } from 'node:http';
import type { AddressInfo } from 'node:net';
import { LIMITS } from '../limits';
import { ErrorFilter } from './errors';
import type { RequestMetrics } from './metrics';

/** Runs before the body is read, so that turning a caller away costs little. */
export interface AuthGuard {
  authenticate(
    request: FastifyRequest,
    route: Route,
    port: PortConfig['name'],
  ): void | Promise<void>;
  /** Runs once the body is there, for a caller whose credential is in it. */
  authenticateBody?(request: FastifyRequest, route: Route): Promise<void>;
}

export interface PortConfig {
  name: 'workers' | 'legacy workers' | 'operators';
  variable: 'DROVER_LISTEN' | 'DROVER_LEGACY_LISTEN' | 'DROVER_UI_LISTEN';
  module: Type;
  routes: Record<string, Route>;
  /** One of the module's providers. */
  guard: Type<AuthGuard>;
  extend?: (fastify: FastifyInstance) => void;
}

export interface Port {
  url: string;
  close(): Promise<void>;
}

/** What all ports work with. */
interface Shared {
  runtime: Runtime;
  requests: RequestMetrics;
  replica: FleetReplica;
}

const GRACE_MS = 5000;

export async function openPort(
  { runtime, requests, replica }: Shared,
  plan: PortConfig,
): Promise<Port> {
  const errors = new ErrorFilter(Object.values(plan.routes), runtime.log);
  const adapter = new FastifyAdapter({
    bodyLimit: LIMITS.jsonBytes,
    requestTimeout: LIMITS.requestMs,
    // By default Node looks every 30 s, and goes by the longer of its two timeouts.
    http: { headersTimeout: LIMITS.requestMs, connectionsCheckingInterval: LIMITS.requestMs / 30 },
    forceCloseConnections: false,
    skipMiddie: true,
    frameworkErrors: (error: Error, _: unknown, reply: FastifyReply) => errors.answer(error, reply),
  });
  const app = await NestFactory.create<NestFastifyApplication>(
    rootModule(runtime, plan.module, [{ provide: FleetReplica, useValue: replica }]),
    adapter,
    { ...nestOptions(runtime), bodyParser: false },
  );
  app.useGlobalFilters(errors);

  const fastify = adapter.getInstance<FastifyInstance>();
  const guard = app.get(plan.guard);
  fastify.addHook('onRequest', async (request, reply) => {
    void reply.headers({ 'cache-control': 'no-store', 'x-content-type-options': 'nosniff' });
    const { route } = request.routeOptions.config;
    if (route && route.access !== 'public') await guard.authenticate(request, route, plan.name);
  });
  fastify.addHook('preValidation', async (request) => {
    const { route } = request.routeOptions.config;
    if (route) await guard.authenticateBody?.(request, route);
  });
  fastify.addHook('onResponse', (_, reply, done) => {
    requests.count(plan.name, reply);
    done();
  });
  takeAnyBody(fastify);
  plan.extend?.(fastify);

  const close = closer(app, fastify.server);
  const { host, port } = required(runtime.config, plan.variable);
  await app.init();
  try {
    // Nest's own `listen` would log a failure before throwing it.
    await fastify.listen({ host, port, backlog: 4096 });
  } catch (error) {
    await close();
    const isTaken = (error as NodeJS.ErrnoException).code === 'EADDRINUSE';
    const why = isTaken ? 'is in use' : `cannot be opened (${messageOf(error)})`;
    throw new SetupError(
      `The ${plan.name}' port ${host}:${port} ${why}. Choose another with ${plan.variable}.`,
    );
  }
  return { url: urlOf(fastify.server.address() as AddressInfo), close };
}

/** The route says what its body is. `curl -d` calls JSON a form. */
function takeAnyBody(fastify: FastifyInstance): void {
  fastify.removeAllContentTypeParsers();
  fastify.addContentTypeParser('*', { parseAs: 'buffer' }, (_, body, done) => done(null, body));
  fastify.addHook('onRequest', (request, _, done) => {
    delete request.raw.headers['content-type'];
    done();
  });
  fastify.addHook('onRoute', (options) => {
    if (options.config?.route?.consumes) options.bodyLimit = LIMITS.logPushBytes;
  });
}

/** Takes no new requests, lets those in hand finish for a while, and then hangs up. */
function closer(app: NestFastifyApplication, server: Server): () => Promise<void> {
  let inFlight = 0;
  server.on('request', (_, response: ServerResponse) => {
    inFlight++;
    response.once('close', () => inFlight--);
  });
  return async () => {
    const giveUpAt = performance.now() + GRACE_MS;
    const closing = app.close().then(() => true);
    while (!(await Promise.race([closing, pause(20)]))) {
      if (inFlight === 0 || performance.now() > giveUpAt) server.closeAllConnections();
    }
  };
}

function urlOf({ address, family, port }: AddressInfo): string {
  if (address === '0.0.0.0' || address === '::') return `http://127.0.0.1:${port}`;
  return `http://${family === 'IPv6' ? `[${address}]` : address}:${port}`;
}
