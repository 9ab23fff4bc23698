import { Role, TokenName } from '@drover/fleet';
import { z } from 'zod';
import type { Route } from '../route';
import { Ok, text, time } from '../shapes/fields';

const Token = z.object({ name: TokenName, role: Role });

export const TOKEN_ROUTES = {
  tokens: {
    method: 'GET',
    path: '/api/tokens',
    access: 'admin',
    summary: 'The named tokens, oldest first',
    reply: z.object({ tokens: z.array(Token.extend({ created_at: time, created_by: text })) }),
  },
  createToken: {
    method: 'POST',
    path: '/api/tokens',
    access: 'admin',
    summary: 'Make a named token. It is shown only this once',
    body: Token,
    reply: Ok.extend({ ...Token.shape, token: z.string() }),
  },
  revokeToken: {
    method: 'DELETE',
    path: '/api/tokens/{name}',
    access: 'admin',
    summary: 'Revoke a token on every gateway, and end its streams',
    params: Token.pick({ name: true }),
    reply: Ok,
  },
} satisfies Record<string, Route>;
