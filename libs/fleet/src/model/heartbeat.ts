import { z } from 'zod';

const gauge = z.number().nullish();

/** What a worker says about its host. Every figure is the host's own word. */
export const HostReport = z.looseObject({
  gpus: z
    .array(z.looseObject({ util: gauge, temp: gauge, mem_used_mb: gauge, mem_total_mb: gauge }))
    .max(64)
    .nullish(),
  disk_free_gb: gauge,
  disk_total_gb: gauge,
  mem_limit_bytes: gauge.describe("The cgroup's limit"),
  mem_used_bytes: gauge,
  oom_kills: gauge,
  prover_restarts: gauge,
  prover_exit_code: gauge.describe('Of the last prover that ended; 137 is signal 9'),
});
export type HostReport = z.infer<typeof HostReport>;

/** The part of a heartbeat that the rules judge. */
export const Vitals = z.object({
  prover_up: z.boolean(),
  busy: z.boolean().nullish().describe('A worker that does not say counts as busy'),
  cordoned: z.boolean().nullish().describe('The queue gives it no more work'),
  proofs_done: z.number().nonnegative().max(1e12).nullish().describe('A counter; it may restart'),
  gave_up: z
    .boolean()
    .nullish()
    .describe('The prover or a step of the boot keeps failing, for good'),
  blocked_by: z
    .enum(['configuration', 'network'])
    .nullish()
    .describe('Why its latest step failed, if that was a setting or a server that it needs'),
});
export type Vitals = z.infer<typeof Vitals>;

export const Heartbeat = Vitals.extend({
  cuzk: z.record(z.string(), z.unknown()).nullish().describe("cuzk's /status"),
  host: HostReport.nullish(),
});
export type Heartbeat = z.infer<typeof Heartbeat>;

export const Directive = z.enum(['run', 'drain', 'stop']);
export type Directive = z.infer<typeof Directive>;
