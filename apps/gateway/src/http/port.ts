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
import type { Traffic } from './traffic';

/** Runs before the body is read, so that turning a caller away costs little. */
export interface Doorman {
  admit(request: FastifyRequest, route: Route, port: PortPlan['name']): void | Promise<void>;
  /** Runs once the body is there, for a caller whose credential is in it. */
  inspect?(request: FastifyRequest, route: Route): Promise<void>;
}

export interface PortPlan {
  name: 'workers' | 'legacy workers' | 'operators';
  variable: 'DROVER_LISTEN' | 'DROVER_LEGACY_LISTEN' | 'DROVER_UI_LISTEN';
  module: Type;
  routes: Record<string, Route>;
  /** One of the module's providers. */
  doorman: Type<Doorman>;
  extend?: (fastify: FastifyInstance) => void;
}

export interface Port {
  url: string;
  close(): Promise<void>;
}

/** What all ports work with. */
export interface Shared {
  runtime: Runtime;
  traffic: Traffic;
  replica: FleetReplica;
}

const GRACE_MS = 5000;

export async function openPort(
  { runtime, traffic, replica }: Shared,
  plan: PortPlan,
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
  const doorman = app.get(plan.doorman);
  fastify.addHook('onRequest', async (request, reply) => {
    void reply.headers({ 'cache-control': 'no-store', 'x-content-type-options': 'nosniff' });
    const { route } = request.routeOptions.config;
    if (route && route.access !== 'public') await doorman.admit(request, route, plan.name);
  });
  fastify.addHook('preValidation', async (request) => {
    const { route } = request.routeOptions.config;
    if (route) await doorman.inspect?.(request, route);
  });
  fastify.addHook('onResponse', (_, reply, done) => {
    traffic.count(plan.name, reply);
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
  let inHand = 0;
  server.on('request', (_, response: ServerResponse) => {
    inHand++;
    response.once('close', () => inHand--);
  });
  return async () => {
    const giveUpAt = performance.now() + GRACE_MS;
    const closing = app.close().then(() => true);
    while (!(await Promise.race([closing, pause(20)]))) {
      if (inHand === 0 || performance.now() > giveUpAt) server.closeAllConnections();
    }
  };
}

function urlOf({ address, family, port }: AddressInfo): string {
  if (address === '0.0.0.0' || address === '::') return `http://127.0.0.1:${port}`;
  return `http://${family === 'IPv6' ? `[${address}]` : address}:${port}`;
}
