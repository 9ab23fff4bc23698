import { z } from 'zod';

/** Safe as one token of a NATS subject. Wider than a UUID, for the sake of imported rows. */
export const uuid = z.string().regex(/^[\w-]{1,64}$/, 'is not the uuid of an instance');
export const id = z.number().int().positive();
export const rate = z.number().nonnegative().max(1e6);
export const reason = z.string().trim().min(1).max(2000);

/** Text, because vast-manager's list of bad hosts holds any. `0108` is machine 108. */
export const machineId = z
  .string()
  .trim()
  .min(1)
  .max(64)
  .overwrite((given) => given.replace(/^0+(?=\d+$)/, ''));

/** Chosen by the caller. A command that comes again with the same key has no second effect. */
export const key = z.string().min(1).max(300);
