// Named tokens for the operators' port. The gateway makes each, and only its hash comes here.
import { z } from 'zod';
import { nothingNew, record, refuse, rule } from '../decision';
import { newEvent } from '../events';
import { Role, TokenName } from '../model/access';
import type { Fleet } from '../state/fleet';

const MOST_TOKENS = 1000;

const named = ({ api_tokens }: Fleet, name: string) =>
  api_tokens.find((token) => token.name.toLowerCase() === name.toLowerCase());

/** The environment's tokens go by their roles, and the rest would pass for Drover in the thread. */
const isReserved = (name: string): boolean =>
  /^(admin|viewer|operator|agent|controller|drover)$/i.test(name);

export const createToken = rule(
  z.object({ name: TokenName, role: Role, sha256: z.string().length(43) }),
  (fleet, token) => {
    const { name, sha256 } = token;
    if (fleet.api_tokens.has(sha256)) return nothingNew();
    if (isReserved(name)) return refuse('invalid', `name: "${name}" is reserved. Choose another.`);
    const taken = named(fleet, name);
    if (taken)
      return refuse(
        'name_taken',
        `There is a token named ${taken.name}. Revoke it first, or choose another name.`,
      );
    if (fleet.api_tokens.size >= MOST_TOKENS)
      return refuse('too_many', `There are ${MOST_TOKENS} tokens already.`);
    return record(newEvent('drover.token.created', name, { actor: 'operator', ...token }));
  },
);

export const revokeToken = rule(z.object({ name: TokenName }), (fleet, { name: given }) => {
  const name = named(fleet, given)?.name;
  if (name) return record(newEvent('drover.token.revoked', name, { actor: 'operator', name }));
  return /^(admin|viewer)$/i.test(given)
    ? refuse(
        'invalid',
        `That token is DROVER_${given.toUpperCase()}_TOKEN. Change it in the environment.`,
      )
    : refuse('not_found', `There is no token named ${given}.`);
});
