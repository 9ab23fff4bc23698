import { z } from 'zod';

export const FindingCause = z.enum([
  'memory_watchdog',
  'driver_crash',
  'slow_download',
  'broken_download',
  'disk_full',
  'host_unreachable',
  'slow_hardware',
  'prover_crash',
  'healthy',
  'unknown',
]);
export type FindingCause = z.infer<typeof FindingCause>;

/** All that the agent and the machine notes learn of a finding: no word of it is a host's. */
export const CAUSE_IN_WORDS: Record<FindingCause, string> = {
  memory_watchdog: "memory ran out, or the host's memory watchdog killed the prover",
  driver_crash: 'the GPU driver crashed',
  slow_download: 'its download was too slow',
  broken_download: 'its download broke',
  disk_full: 'its disk filled up',
  host_unreachable: 'the host became unreachable',
  slow_hardware: 'it is too slow',
  prover_crash: 'the prover kept crashing',
  healthy: 'nothing is wrong with it',
  unknown: 'the cause is unknown',
};

export const Finding = z.object({
  cause: FindingCause,
  evidence: z.array(z.string().max(500)).max(10).describe('Untrusted quotations, for people only'),
  advice: z.string().max(1000).describe('For people only'),
  found_by: z.enum(['signature', 'model']),
});
export type Finding = z.infer<typeof Finding>;
