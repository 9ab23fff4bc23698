import { RolloutEnd } from '@drover/fleet';
import { z } from 'zod';
import { text, time } from './fields';

export const RolloutView = z.object({
  status: z.enum(['none', 'running', ...RolloutEnd.options]).describe('Of the latest roll-out'),
  id: z.number().nullable(),
  by: text,
  started_at: time.nullable(),
  ended_at: time.nullable(),
  reason: text.describe('Why it ended, or what it is waiting for'),
  replaced: z.number(),
  predecessor: text.describe('The worker that is being replaced'),
  successor: text,
  outdated: z
    .array(
      z.object({
        uuid: z.string(),
        settings: z.array(z.string()).describe('Those that have changed'),
      }),
    )
    .describe('The workers that were launched with other settings, in the order of their turns'),
});
export type RolloutView = z.infer<typeof RolloutView>;
