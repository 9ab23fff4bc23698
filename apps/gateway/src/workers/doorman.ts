import { Runtime } from '@drover/runtime';
import { createParamDecorator, Injectable } from '@nestjs/common';
import type { FastifyRequest } from 'fastify';
import { requestIn } from '../http/endpoint';
import type { Doorman } from '../http/port';
import { Tokens } from '../http/tokens';
import { Throttle, type Visitor } from './throttle';

const visitors = new WeakMap<FastifyRequest, Visitor>();

/** The worker that is calling. */
export const From = createParamDecorator((_, context) => visitors.get(requestIn(context)));

@Injectable()
export class WorkersDoorman implements Doorman {
  private readonly tokens: Tokens;

  constructor(
    { config }: Runtime,
    private readonly throttle: Throttle,
  ) {
    this.tokens = new Tokens(config);
  }

  admit(request: FastifyRequest): void {
    const caller = this.tokens.worker(request.headers.authorization);
    this.throttle.atTheDoor(caller);
    visitors.set(request, { caller, address: request.ip });
  }
}
