import { z } from 'zod';

/** Each may do all that the one before it may. */
export const Role = z.enum(['viewer', 'operator', 'admin']);
export type Role = z.infer<typeof Role>;

export const hasRole = (role: Role, needed: Role): boolean =>
  Role.options.indexOf(role) >= Role.options.indexOf(needed);

/** It stands in events, sentences and paths as it is. */
export const TokenName = z
  .string()
  .regex(
    /^[a-z0-9][\w.@-]{0,39}$/i,
    'takes 1 to 40 letters, digits, dots, dashes, _ or @, and begins with a letter or a digit',
  );
