import { z } from 'zod';
import { figure, text, time } from './fields';

const usd = z.number();
const ByState = z.object({ booting: usd, working: usd, idle: usd, failed: usd });

export const Bill = z.object({
  total: usd,
  by_state: ByState,
  by_item: z.object({ gpu: usd, disk: usd, traffic: usd }),
});

const spending = { usd, proofs: z.number(), usd_per_proof: figure };

const unknown_usd = usd.describe(
  'The most that was spent besides: while nobody saw a rental end, or on a download cut short',
);

export const Costs = z.object({
  total_usd: usd,
  unknown_usd,
  proofs: z.number(),
  usd_per_proof: figure,
  by_instance: z.array(
    z.object({
      uuid: z.string(),
      label: z.string(),
      vast_id: figure,
      machine_id: figure,
      gpu_name: text,
      dph: z.number(),
      from: time.describe('When its bill began, which may be before the period'),
      to: time.nullable().describe('Null while it bills'),
      ...spending,
      unknown_usd,
      by_state: ByState,
    }),
  ),
  by_machine: z.array(
    z.object({ machine_id: figure, gpu_name: text, instances: z.number(), ...spending }),
  ),
  by_day: z.array(z.object({ day: z.iso.date().describe('In UTC'), usd })),
  by_month: z.array(z.object({ month: z.string().describe('In UTC, such as 2030-01'), usd })),
  by_state: ByState,
  by_item: Bill.shape.by_item,
});
export type Costs = z.infer<typeof Costs>;
