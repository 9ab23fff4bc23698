import { instanceOfToken, required, sameSecret, type Config } from '@drover/config';
import type { Caller } from '@drover/fleet';
import { Failure } from './failure';

export type Role = 'admin' | 'viewer';

/** Tells who is calling from an Authorization header. */
export class Tokens {
  private readonly admin: string;
  private readonly secret: string;

  constructor(private readonly config: Config) {
    this.admin = required(config, 'DROVER_ADMIN_TOKEN');
    this.secret = required(config, 'DROVER_SECRET');
  }

  operator(header: string | undefined): Role {
    const token = tokenIn(header);
    if (matches(token, this.admin)) return 'admin';
    if (matches(token, this.config.DROVER_VIEWER_TOKEN)) return 'viewer';
    throw unauthorized(token, 'the admin or viewer token');
  }

  worker(header: string | undefined): Caller {
    const token = tokenIn(header);
    if (token === '' && this.config.DROVER_LEGACY_WORKERS) return { auth: 'none' };
    if (matches(token, this.config.DROVER_JOIN_TOKEN)) return { auth: 'join' };
    if (matches(token, this.config.DROVER_OWN_TOKEN)) return { auth: 'own' };
    const uuid = instanceOfToken(this.secret, token);
    if (uuid) return { auth: 'instance', uuid };
    throw unauthorized(token, "the instance's token, the join token or the own token");
  }
}

function tokenIn(header = ''): string {
  const [isBearer, token = ''] = /^(?:bearer(?: +(.*))?)?$/i.exec(header) ?? [];
  if (isBearer === undefined) throw unauthorized('', 'a token');
  return token;
}

const matches = (token: string, expected: string | undefined): boolean =>
  expected !== undefined && sameSecret(token, expected);

const unauthorized = (token: string, wanted: string) =>
  new Failure(
    401,
    `${token ? 'The token is wrong. ' : ''}Send ${wanted} as "Authorization: Bearer TOKEN".`,
    {},
    { 'www-authenticate': 'Bearer' },
  );
