import { Demand, Mode, State } from '@drover/fleet';
import { z } from 'zod';
import { figure, text, time } from './fields';

export const DemandView = Demand.extend({
  pending: figure,
  running: figure,
  observed_at: time.nullable(),
  source: Demand.shape.source.nullable(),
  stale: z.boolean(),
}).describe('Until the first reading, the figures are null and it is stale');
export type DemandView = z.infer<typeof DemandView>;

export const Source = z.object({
  name: z.enum(['marketplace', 'demand', 'heartbeats', 'agent']),
  at: time.nullable().describe('When it was last heard from'),
  stale: z.boolean(),
  problem: text,
});
export type Source = z.infer<typeof Source>;

export const SetupStep = z.object({
  key: z.enum(['api_key', 'public_url', 'image', 'budget', 'target', 'demand', 'curio', 'mode']),
  done: z.boolean(),
  what: z.string(),
  how: z.string(),
});
export type SetupStep = z.infer<typeof SetupStep>;

export const Overview = z.object({
  at: time,
  seq: z.number(),
  mode: Mode,
  frozen: text.describe('Why nothing is rented or destroyed, or null'),
  budget: z.object({
    total_dph: z.number(),
    max_dph: z.number(),
    dph_left: z.number().describe('What the tightest cap leaves for a launch, in dollars an hour'),
    tightest: z.string().describe('That cap'),
    spent_today_usd: z.number().describe("The larger of vast.ai's bill and the estimate"),
    max_daily_usd: figure,
    spent_month_usd: z.number(),
    max_monthly_usd: figure,
    runs_out: z
      .object({ cap: z.string(), at: time })
      .nullable()
      .describe("At the present rate, if that is before the day's or the month's end"),
    tokens_today: z.number().describe("The model's input and output since midnight UTC"),
    max_daily_tokens: figure,
    instances: z.number(),
    max_instances: z.number(),
    breach: text,
    credit_usd: figure,
  }),
  usd_per_proof: figure.describe("Spend over the rentals' settled proofs, in the last 24 hours"),
  usd_per_proof_at_capacity: figure.describe(
    'The price of the rentals that take work, over their rate',
  ),
  capacity_proofs_hr: z.number(),
  projected_proofs_hr: z.number(),
  target_proofs_hr: z.number(),
  states: z
    .record(State, z.number())
    .describe('Without the outbid. killed counts only those that may still bill'),
  bids: z.object({ winning: z.number(), outbid: z.number() }).describe('Live ones'),
  open_alerts: z.number().describe('Not yet acknowledged'),
  pending_actions: z.number(),
  demand: DemandView,
  sources: z.array(Source),
  setup: z.array(SetupStep),
});
export type Overview = z.infer<typeof Overview>;

export const UnmetObjective = z.object({
  binds: z.array(z.string()).describe('The settings that stand in its way'),
  floor: z
    .object({
      workers: z.number(),
      dph: figure.describe('On demand. Null while no price is known'),
      daily_usd: figure,
      settings: z.record(z.string(), z.number()).describe('min_proofs_hr, and the caps to raise'),
    })
    .describe('The warm floor that would meet it'),
  cause: z.string(),
  remedy: z.string(),
});

export const SeriesPoint = z.object({
  time,
  pending: figure,
  running: figure,
  arrivals_per_hr: figure,
  completions_per_hr: figure,
  capacity_proofs_hr: z.number(),
  projected_proofs_hr: z.number(),
  instances: z.number(),
  dph: z.number(),
  spent_usd: z.number().describe('Since the first point'),
});
export type SeriesPoint = z.infer<typeof SeriesPoint>;
