import { ActionRecord, Severity } from '@drover/fleet';
import { z } from 'zod';
import { text, time } from './fields';

export const ThreadLine = z.object({
  seq: z.number(),
  time,
  role: z.enum(['system', 'operator', 'agent']),
  text: z.string(),
  by: z.string().optional().describe('The name of the token whose request it tells of'),
  event: z
    .object({ seq: z.number(), type: z.string(), subject: z.string(), actor: z.string() })
    .optional(),
  run_id: z.string().optional(),
});
export type ThreadLine = z.infer<typeof ThreadLine>;

export const ActionView = ActionRecord.extend({
  created_at: time,
  settled_at: time.nullable(),
  under_way: z
    .boolean()
    .describe('It is done on record, and the rental is not yet made, gone or at its new bid'),
});
export type ActionView = z.infer<typeof ActionView>;

export const AlertView = z.object({
  id: z.number(),
  severity: Severity,
  message: z.string(),
  acked: z.boolean(),
  key: z.string(),
  standing: z.boolean().describe('It clears by itself when its cause ends'),
  raised_at: time,
  cleared_at: time.nullable(),
});
export type AlertView = z.infer<typeof AlertView>;

export const AlertWithRemedy = AlertView.extend({
  remedy: z.object({
    next: z.string().describe('What to do next'),
    path: z.string().describe('Of its entry in the page of remedies, on this port'),
  }),
});
export type AlertWithRemedy = z.infer<typeof AlertWithRemedy>;

export const InstructionView = z.object({ id: z.number(), text: z.string(), created_at: time });
export type InstructionView = z.infer<typeof InstructionView>;

export const ToolView = z.object({
  name: z.string(),
  description: z.string(),
  input_schema: z.record(z.string(), z.unknown()).describe('JSON Schema'),
  acts: z.boolean().describe('It does more than read'),
});

export const RunView = z.object({
  id: z.string(),
  started_at: time,
  duration_ms: z.number(),
  trigger: z.string(),
  decided_by: z.enum(['model', 'planner']),
  observation: z.string(),
  tool_calls: z.array(z.object({ name: z.string(), arguments: z.unknown(), result: z.string() })),
  verdict: z.enum(['acted', 'proposed', 'refused', 'nothing']),
  summary: z.string(),
  failure: text.describe("Why the model's part failed, so that the planner took over"),
  action_ids: z.array(z.number()),
  tokens: z.object({ input: z.number(), output: z.number() }),
});
export type RunView = z.infer<typeof RunView>;
