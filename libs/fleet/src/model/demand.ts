import { z } from 'zod';
import { Results } from './jobs';
import { SECOND, type Instant } from './time';

const count = z.number().nonnegative();

/** What the queue itself saw one prover do in the last hour. A host cannot inflate these. */
export const ProverResult = z.object({
  name: z.string(),
  vast_id: z.number().nullable().describe('From the C.<id> in its node name'),
  completed: count,
  failed: count,
  running: count,
  cordoned: z.boolean(),
  alive: z.boolean().optional(),
  failing: z.boolean().optional().describe('Too many failures since its last success'),
  unrecorded: Results.extend({ uuid: z.string(), after: z.string().nullable() })
    .optional()
    .describe("Of one of the fleet's workers: what it did after the last period in the log"),
});
export type ProverResult = z.infer<typeof ProverResult>;

/** The queue's figures. Null means that the source does not know, which is not zero. */
export const DemandFigures = z.object({
  pending: count,
  running: count.default(0),
  arrivals_per_hr: count.nullable().default(null),
  completions_per_hr: count.nullable().default(null),
  oldest_wait_s: count.nullable().default(null),
  upcoming: z
    .array(z.object({ in_s: count, count }))
    .max(1000)
    .default([]),
  capped: z.boolean().default(false),
});
export type DemandFigures = z.infer<typeof DemandFigures>;

/** What else decides the fleet's size when its workers get their jobs from the dispatcher. */
export const DispatchFigures = z.object({
  for_rentals: DemandFigures.pick({
    pending: true,
    upcoming: true,
    oldest_wait_s: true,
    arrivals_per_hr: true,
  }).describe('Without the work that only own machines may take'),
  most_gpus: count
    .nullable()
    .describe('That Curio can keep busy: 0 until it has called, null while it shows no limit'),
  stopped: z.boolean().default(false).describe('Tasks have waited long, and no call has come'),
  unclaimed: count.describe('Of pending: tasks that no Curio node has taken'),
  need_machine: count.describe('Of pending: jobs that no running worker can prove'),
  call_timeout_s: count.nullable().describe("Curio's ProveTimeout, as its latest call gave it"),
});
export type DispatchFigures = z.infer<typeof DispatchFigures>;

/** One entry of the demand feed. */
export const Demand = DemandFigures.extend({
  observed_at: z.iso.datetime(),
  source: z.enum(['curio', 'dispatcher', 'push']),
  by_type: z.record(z.string(), z.object({ pending: count, running: count })).optional(),
  stranded: count.optional().describe('Of pending: tasks that dead machines still own'),
  due: count.optional().describe('Of pending: proofs that have no task row yet'),
  failures_per_hr: count.optional(),
  wait_p95_s: count.optional(),
  paid_completions_per_hr: count.optional(),
  own: z
    .object({ pending: count, completions_per_hr: count })
    .optional()
    .describe("The operator's own sealing, without the proof market"),
  provers: z.array(ProverResult).optional(),
  dispatch: DispatchFigures.optional(),
  warnings: z.array(z.string()).optional().describe('What could not be read, and why'),
});
export type Demand = z.infer<typeof Demand>;

/** One from the future was read before the clock was set back, at an unknown time. */
export const isStale = (demand: Demand | null, staleAfterS: number, now: Instant): boolean =>
  demand === null || Math.abs(now - Date.parse(demand.observed_at)) > staleAfterS * SECOND;

/** Work that no rental may take is no reason to rent one, or to keep one. */
export const forRentals = (demand: Demand): Demand => ({
  ...demand,
  ...demand.dispatch?.for_rentals,
});
