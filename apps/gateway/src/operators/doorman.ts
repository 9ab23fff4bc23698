import type { Route } from '@drover/api';
import { Runtime } from '@drover/runtime';
import { Injectable } from '@nestjs/common';
import type { FastifyRequest } from 'fastify';
import { Failure } from '../http/failure';
import type { Doorman } from '../http/port';
import { Tokens, type Role } from '../http/tokens';

@Injectable()
export class OperatorsDoorman implements Doorman {
  private readonly tokens: Tokens;

  constructor({ config }: Runtime) {
    this.tokens = new Tokens(config);
  }

  admit(request: FastifyRequest, { access }: Route): void {
    if (this.roleOf(request) === 'viewer' && access !== 'viewer') {
      throw new Failure(403, 'The viewer token can only read. Use the admin token.');
    }
  }

  roleOf({ headers }: FastifyRequest): Role {
    return this.tokens.operator(headers.authorization);
  }
}
