import { ROUTES, type Route } from '@drover/api';
import { Runtime } from '@drover/runtime';
import { createParamDecorator, Injectable } from '@nestjs/common';
import type { FastifyRequest } from 'fastify';
import { requestIn } from '../http/endpoint';
import { inputOf } from '../http/input';
import type { Doorman, PortPlan } from '../http/port';
import { Throttle, type Visitor } from './throttle';
import { noToken, WorkerTokens } from './tokens';

const visitors = new WeakMap<FastifyRequest, Visitor>();

/** The worker that is calling. */
export const From = createParamDecorator((_, context) => visitors.get(requestIn(context)));

@Injectable()
export class WorkersDoorman implements Doorman {
  /** Calls with no token that have yet to name an instance that has none. */
  private readonly unproven = new WeakSet<FastifyRequest>();

  constructor(
    private readonly tokens: WorkerTokens,
    private readonly throttle: Throttle,
    private readonly runtime: Runtime,
  ) {}

  async admit(request: FastifyRequest, route: Route, port: PortPlan['name']): Promise<void> {
    const caller = await this.tokens.callerOf(request.headers.authorization);
    const isOpen = port === 'legacy workers' || this.runtime.config.DROVER_LEGACY_WORKERS;
    if (caller.auth === 'none' && !isOpen) {
      if (route === ROUTES.register) throw noToken();
      this.unproven.add(request);
    }
    this.throttle.atTheDoor(caller);
    visitors.set(request, {
      caller,
      address: request.ip,
      isWaiting: () => request.socket.readable,
    });
  }

  async inspect(request: FastifyRequest, route: Route): Promise<void> {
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
