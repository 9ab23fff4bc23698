import { sameSecret } from '@drover/config';
import { HttpError } from './errors';

/** The token in an Authorization header. Empty if there is none. */
export function tokenIn(header = ''): string {
  const [isBearer, token = ''] = /^(?:bearer(?: +(.*))?)?$/i.exec(header) ?? [];
  if (isBearer === undefined) throw unauthorized('', 'a token');
  return token;
}

export const matches = (token: string, expected: string | undefined): boolean =>
  expected !== undefined && sameSecret(token, expected);

export const unauthorized = (token: string, wanted: string) =>
  new HttpError(
    401,
    `${token ? 'The token is wrong. ' : ''}Send ${wanted} as "Authorization: Bearer TOKEN".`,
    {},
    { 'www-authenticate': 'Bearer' },
  );
