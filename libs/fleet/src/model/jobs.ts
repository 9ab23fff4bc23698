import { z } from 'zod';

export const WorkerMode = z.enum(['dispatch', 'custom']);
export type WorkerMode = z.infer<typeof WorkerMode>;

/** The proofs that a worker has the parameters for. */
export const ProofKinds = z.enum(['porep', 'porep,snap']);
export type ProofKinds = z.infer<typeof ProofKinds>;

/** One proves while the next is synthesised and a third downloads. */
export const JOBS_PER_GPU = 3;

const amount = z.number().nonnegative();

/** The operator's own PoRep and Snap proofs, and those that Curio sells, of either kind. */
export const WorkKind = z.enum(['porep', 'snap', 'market']);
export type WorkKind = z.infer<typeof WorkKind>;

/** What the dispatcher, or Curio, saw one worker do in one period. */
export const Results = z.object({
  period: z.string().max(64).describe("The period's id"),
  done: amount.describe('Settled proofs'),
  failed: amount.describe('Errors, timeouts and forged proofs'),
  work_s: amount.describe('For how long the worker had work'),
  traffic_gb: amount.describe("Of the jobs' inputs"),
  by_kind: z
    .partialRecord(WorkKind, z.object({ done: amount, work_s: amount }))
    .optional()
    .describe('Of the settled proofs'),
});
export type Results = z.infer<typeof Results>;
