import { Actor, KillCause, Offer } from '@drover/fleet';
import { z } from 'zod';
import { figure, text, time } from './fields';
import { HostPerf } from './vast-manager';

export const NoteView = z.object({
  id: z.number(),
  machine_id: z.number(),
  note: z.string(),
  author: z.string(),
  created_at: time,
});
export type NoteView = z.infer<typeof NoteView>;

export const MachineView = z.object({
  machine_id: z.string(),
  ban: z.object({ reason: z.string(), actor: Actor, at: time }).nullable(),
  failures: z.number(),
  last_failure: z.object({ at: time, cause: KillCause }).nullable(),
  cooling_until: time.nullable().describe('Null unless it is being skipped'),
  overcharge: z
    .number()
    .describe('What it has lately charged, as a multiple of its prices. At least 1'),
  results: z.array(
    z.object({
      gpu_name: z.string(),
      num_gpus: z.number(),
      best_rate: figure,
      rate: figure.describe('In benchmarks, with recent ones weighing more'),
      real_rate: figure.describe('Proofs per busy hour'),
      boot_s: figure,
      boot_failure: figure.describe('From 0 to 1'),
      measured_at: time.nullable(),
    }),
  ),
  notes: z.array(NoteView),
  live: z.array(z.string()).describe("The instances that an operator's ban would destroy"),
});
export type MachineView = z.infer<typeof MachineView>;

export const OfferView = Offer.extend({
  reliability2: figure.describe("vast-manager's name for reliability"),
  gpu_total_ram: figure,
  is_bad_host: z.boolean(),
  bad_reason: z.string().optional(),
  known_perf: HostPerf.optional(),
  cooling_until: MachineView.shape.cooling_until,
  notes: MachineView.shape.notes,
  live: MachineView.shape.live,
  estimate: z.object({
    usd_per_proof: z.number().describe('Expected, with boots, failed boots and traffic'),
    rate: z.number(),
    boot_s: z.number(),
    boot_failure: z.number(),
    boot_usd: z.number(),
    unfit: text.describe('Why the planner would not rent it'),
    basis: z.string(),
  }),
});
export type OfferView = z.infer<typeof OfferView>;
