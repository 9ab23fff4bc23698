import { ROUTES, type Route } from '@drover/api';
import { FleetReplica } from '@drover/bus';
import { instanceOfToken, tokenHash } from '@drover/config';
import { knowsToken, type Caller, type Fleet } from '@drover/fleet';
import { Runtime } from '@drover/runtime';
import { createParamDecorator, Injectable } from '@nestjs/common';
import type { FastifyRequest } from 'fastify';
import { matches, tokenIn, unauthorized } from '../http/bearer';
import { inputOf, requestIn } from '../http/endpoint';
import type { AuthGuard, PortConfig } from '../http/port';
import { Throttle, type Sender } from './throttle';

const WANTED = "the instance's token, the join token or the own token";

const noToken = () => unauthorized('', WANTED);

/** Tells which worker is calling from an Authorization header. */
@Injectable()
export class WorkerTokens {
  private catchingUp: Promise<unknown> | undefined;

  constructor(
    private readonly runtime: Runtime,
    private readonly replica: FleetReplica,
  ) {}

  async callerOf(header: string | undefined): Promise<Caller> {
    const { config } = this.runtime;
    const token = tokenIn(header);
    if (token === '') return { auth: 'none' };
    if (matches(token, config.DROVER_JOIN_TOKEN)) return { auth: 'join' };
    if (matches(token, config.DROVER_OWN_TOKEN)) return { auth: 'own' };
    const uuid = instanceOfToken(token);
    if (uuid && (await this.isInTheLog((fleet) => knowsToken(fleet, uuid, tokenHash(token))))) {
      return { auth: 'instance', uuid };
    }
    throw unauthorized(token, WANTED);
  }

  /** Such as an imported worker. Until it has ended, its uuid serves as its secret. */
  hasNone(uuid: string): Promise<boolean> {
    return this.isInTheLog(({ instances }) => instances.get(uuid)?.auth === 'none');
  }

  private async isInTheLog(holds: (fleet: Fleet) => boolean): Promise<boolean> {
    if (holds(this.replica.fleet)) return true;
    // The replica may be behind. A flood of wrong tokens shares one question to NATS at a time.
    await (this.catchingUp ??= this.replica.waitFor().finally(() => (this.catchingUp = undefined)));
    return holds(this.replica.fleet);
  }
}

const senders = new WeakMap<FastifyRequest, Sender>();

/** The worker that is calling. */
export const From = createParamDecorator((_, context) => senders.get(requestIn(context)));

@Injectable()
export class WorkersGuard implements AuthGuard {
  /** Calls with no token that have yet to name an instance that has none. */
  private readonly unproven = new WeakSet<FastifyRequest>();

  constructor(
    private readonly tokens: WorkerTokens,
    private readonly throttle: Throttle,
    private readonly runtime: Runtime,
  ) {}

  async authenticate(
    request: FastifyRequest,
    route: Route,
    port: PortConfig['name'],
  ): Promise<void> {
    const caller = await this.tokens.callerOf(request.headers.authorization);
    const isOpen = port === 'legacy workers' || this.runtime.config.DROVER_LEGACY_WORKERS;
    if (caller.auth === 'none' && !isOpen) {
      if (route === ROUTES.register) throw noToken();
      this.unproven.add(request);
    }
    this.throttle.countOwnToken(caller);
    senders.set(request, {
      caller,
      address: request.ip,
      isWaiting: () => request.socket.readable,
    });
  }

  async authenticateBody(request: FastifyRequest, route: Route): Promise<void> {
    if (!this.unproven.has(request)) return;
    const uuid = uuidIn(request, route);
    if (uuid === undefined || !(await this.tokens.hasNone(uuid))) throw noToken();
  }
}

function uuidIn(request: FastifyRequest, route: Route): string | undefined {
  try {
    const input = inputOf(route, request) as { uuid?: string; 'x-instance-uuid'?: string };
    return input.uuid ?? input['x-instance-uuid'];
  } catch {
    return undefined;
  }
}
