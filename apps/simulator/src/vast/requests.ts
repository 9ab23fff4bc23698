import { z } from 'zod';
import { DEFAULT_DISK_GB } from '../market/account';

const scalar = z.union([z.string(), z.number(), z.boolean(), z.null()]);
const operator = z.enum(['eq', 'neq', 'gt', 'gte', 'lt', 'lte', 'in', 'notin']);

export const Filter = z.record(z.string(), z.partialRecord(operator, scalar.or(z.array(scalar))));

/** What is not one of these keys is a condition on a field. */
export const SearchBody = z.looseObject({
  type: z.enum(['on-demand', 'ondemand', 'bid', 'reserved']).optional(),
  order: z.array(z.tuple([z.string(), z.enum(['asc', 'desc'])])).optional(),
  limit: z.number().int().positive().default(64),
  allocated_storage: z.number().positive().default(DEFAULT_DISK_GB),
});

export const CreateBody = z.object({
  image: z.string(),
  disk: z.number().default(DEFAULT_DISK_GB),
  label: z.string().default(''),
  env: z.record(z.string(), z.string()).default({}),
  onstart: z.string().default(''),
  image_login: z.string().optional(),
});

export const ListQuery = z.object({
  limit: z.coerce.number().int().positive().default(25),
  after_token: z
    .string()
    .regex(/^after-\d+$/)
    .default('after-0'),
  select_filters: z
    .string()
    .default('{}')
    .transform((text): unknown => JSON.parse(text))
    .pipe(Filter.refine((filter) => !filter.dph_total)),
});

export const ManageBody = z.object({
  state: z.enum(['running', 'stopped']).optional(),
  label: z.string().optional(),
});

export const LogsBody = z.object({ tail: z.coerce.number().int().positive().default(1000) });
