import type { Route } from '@drover/api';
import { required } from '@drover/config';
import { Runtime } from '@drover/runtime';
import { Injectable } from '@nestjs/common';
import type { FastifyRequest } from 'fastify';
import { matches, tokenIn, unauthorized } from '../http/bearer';
import { HttpError } from '../http/errors';
import type { AuthGuard } from '../http/port';

type Role = 'admin' | 'viewer';

@Injectable()
export class OperatorsGuard implements AuthGuard {
  private readonly admin: string;
  private readonly viewer: string | undefined;

  constructor({ config }: Runtime) {
    this.admin = required(config, 'DROVER_ADMIN_TOKEN');
    this.viewer = config.DROVER_VIEWER_TOKEN;
  }

  authenticate(request: FastifyRequest, { access }: Route): void {
    if (this.roleOf(request) === 'viewer' && access !== 'viewer') {
      throw new HttpError(403, 'The viewer token can only read. Use the admin token.');
    }
  }

  roleOf({ headers }: FastifyRequest): Role {
    const token = tokenIn(headers.authorization);
    if (matches(token, this.admin)) return 'admin';
    if (matches(token, this.viewer)) return 'viewer';
    throw unauthorized(token, 'the admin or viewer token');
  }
}
