import { z } from 'zod';
import { text, time } from './fields';

export const JobState = z.enum(['waiting', 'proving', 'done', 'failed']);
export type JobState = z.infer<typeof JobState>;

export const JobRow = z.object({
  id: z.string().describe('Tells apart jobs that share a request_id'),
  request_id: z.string(),
  kind: z.enum(['porep', 'snap', 'post']),
  market: z.boolean(),
  state: JobState,
  uuid: text.describe('The worker that has it, or had it last. Null while it waits'),
  attempts: z.number(),
  settled: z.boolean().describe('Curio has had its proof for settle_s, and has not objected'),
  received_at: time,
  deadline: time.describe('By when it should start'),
  lent_at: time.nullable(),
  ended_at: time.nullable(),
  error: text.describe('Why it failed'),
  failures: z
    .array(
      z.object({
        uuid: z.string(),
        outcome: z.enum(['error', 'timeout', 'lost', 'returned']),
        error: z.string().describe("Untrusted: it may be a host's text"),
        at: time,
      }),
    )
    .describe('The last three attempts that gave no proof, oldest first'),
});
export type JobRow = z.infer<typeof JobRow>;

export const JobsView = z.object({
  jobs: z
    .array(JobRow)
    .describe('Open ones, oldest first; then those of the last hour, latest first'),
  counts: z.record(JobState, z.number()).describe('Of all those, listed or not'),
});
export type JobsView = z.infer<typeof JobsView>;

export const DispatcherView = z.object({
  attached: z.boolean().describe('Whether Curio has ever called'),
  proof_listen: text.describe("For Curio's Cuzk.Address. Null if it could not be opened"),
  spool_bytes: z.number(),
  spool_limit_bytes: z.number(),
});
export type DispatcherView = z.infer<typeof DispatcherView>;
