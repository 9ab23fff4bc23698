import type { Route } from '@drover/api';
import { FleetReplica } from '@drover/bus';
import { isApiToken, required, tokenHash } from '@drover/config';
import { hasRole, Role } from '@drover/fleet';
import { Runtime } from '@drover/runtime';
import { createParamDecorator, Injectable } from '@nestjs/common';
import type { FastifyRequest } from 'fastify';
import { matches, tokenIn, unauthorized } from '../http/bearer';
import { requestIn } from '../http/endpoint';
import { HttpError } from '../http/errors';
import type { AuthGuard } from '../http/port';

/** Whose token a request has. The environment's two are named by their roles. */
export interface Identity {
  name: string;
  role: Role;
}

const identities = new WeakMap<FastifyRequest, Identity>();

/** The caller's `Identity`, as a parameter of an endpoint. */
export const Who = createParamDecorator((_: unknown, context) =>
  identities.get(requestIn(context)),
);

@Injectable()
export class OperatorsGuard implements AuthGuard {
  private readonly admin: string;
  private readonly viewer: string | undefined;

  constructor(
    { config }: Runtime,
    private readonly replica: FleetReplica,
  ) {
    this.admin = required(config, 'DROVER_ADMIN_TOKEN');
    this.viewer = config.DROVER_VIEWER_TOKEN;
  }

  async authenticate(request: FastifyRequest, { access }: Route): Promise<void> {
    const who = await this.identify(request);
    const needed = Role.parse(access);
    if (!hasRole(who.role, needed)) {
      const may = who.role === 'viewer' ? 'can only read' : `has the role ${who.role}`;
      throw new HttpError(403, `The token "${who.name}" ${may}, and this takes an ${needed}'s.`);
    }
    identities.set(request, who);
  }

  /** Throws 401. */
  async identify({ headers }: FastifyRequest): Promise<Identity> {
    const token = tokenIn(headers.authorization);
    if (matches(token, this.admin)) return { name: 'admin', role: 'admin' };
    if (matches(token, this.viewer)) return { name: 'viewer', role: 'viewer' };
    // By the log as it is now, since another gateway may just have revoked it.
    const named =
      isApiToken(token) && (await this.replica.waitFor()).api_tokens.get(tokenHash(token));
    if (named) return named;
    throw unauthorized(token, 'a token of this port');
  }
}
