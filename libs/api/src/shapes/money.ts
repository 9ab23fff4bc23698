import { WorkKind } from '@drover/fleet';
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

const billed_usd = figure.describe(
  "vast.ai's own charges so far, by whole UTC days. Null while it shows none",
);

const Market = z.object({
  earned_fil: figure.describe("What Curio's market paid the whole cluster"),
  fil_per_proof: figure.describe('Over all its market proofs, with the unpaid challenges'),
  margin_usd_per_proof: figure.describe("At the setting fil_usd, less a market proof's cost"),
  unknown: text.describe('Why a figure is null'),
});

export const Costs = z.object({
  total_usd: usd.describe("Drover's estimate, as is every other figure but billed_usd"),
  unknown_usd,
  billed_usd,
  unbilled_usd: usd.describe(
    'The estimate for the rentals and days that vast.ai shows no charge for',
  ),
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
      billed_usd,
      by_state: ByState,
    }),
  ),
  by_machine: z.array(
    z.object({
      machine_id: figure,
      gpu_name: text,
      instances: z.number(),
      ...spending,
      billed_usd,
    }),
  ),
  by_day: z.array(z.object({ day: z.iso.date().describe('In UTC'), usd, billed_usd })),
  by_month: z.array(
    z.object({ month: z.string().describe('In UTC, such as 2030-01'), usd, billed_usd }),
  ),
  by_state: ByState,
  by_item: Bill.shape.by_item,
  by_kind: z
    .array(z.object({ kind: z.enum([...WorkKind.options, 'unknown']), ...spending }))
    .describe('All spend, shared out by the time that each kind of proof took'),
  market: Market.nullable().describe('Null unless rentals made market proofs'),
});
export type Costs = z.infer<typeof Costs>;
