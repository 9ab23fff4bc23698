import { createParamDecorator, Injectable } from '@nestjs/common';
import type { FastifyRequest } from 'fastify';
import { requestIn } from '../http/endpoint';
import type { Doorman } from '../http/port';
import { Throttle, type Visitor } from './throttle';
import { WorkerTokens } from './tokens';

const visitors = new WeakMap<FastifyRequest, Visitor>();

/** The worker that is calling. */
export const From = createParamDecorator((_, context) => visitors.get(requestIn(context)));

@Injectable()
export class WorkersDoorman implements Doorman {
  constructor(
    private readonly tokens: WorkerTokens,
    private readonly throttle: Throttle,
  ) {}

  async admit(request: FastifyRequest): Promise<void> {
    const caller = await this.tokens.callerOf(request.headers.authorization);
    this.throttle.atTheDoor(caller);
    visitors.set(request, { caller, address: request.ip });
  }
}
