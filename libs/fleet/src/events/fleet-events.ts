import { z } from 'zod';
import { Role } from '../model/access';
import { Acted } from '../model/lifecycle';
import { SettingsPatch } from '../settings';

const time = z.iso.datetime();
const numbered = Acted.extend({ id: z.number() });
const aboutMachine = Acted.extend({ machine_id: z.string() });

export const Severity = z.enum(['info', 'warning', 'critical']);
export type Severity = z.infer<typeof Severity>;

export const ActionStatus = z.enum([
  'proposed',
  'pending',
  'done',
  'refused',
  'rejected',
  'expired',
  'withdrawn',
  'failed',
]);
export type ActionStatus = z.infer<typeof ActionStatus>;

const actionOutcome = {
  status: ActionStatus,
  uuid: z.string().nullable(),
  refusal: z.object({ code: z.string(), message: z.string() }).nullable(),
};

export const ActionRecord = numbered.extend({
  kind: z.enum(['launch', 'take_back', 'stop', 'ban', 'raise_bid']),
  reason: z.string(),
  key: z.string(),
  run_id: z.string().nullable(),
  offer_id: z.number().nullable(),
  machine_id: z.number().nullable(),
  gpu_name: z.string().nullable(),
  dph: z.number().nullable(),
  bid: z.number().optional().describe('Dollars per hour for the GPUs. Absent if on demand'),
  expected_rate: z.number().nullable(),
  unread_instruction: z
    .number()
    .optional()
    .describe('The id of one that its author could not read'),
  ground: z
    .enum(['over_cap', 'surplus', 'shortage'])
    .optional()
    .describe('What held when it was asked for. It is withdrawn if that ends while it waits'),
  ...actionOutcome,
});
export type ActionRecord = z.infer<typeof ActionRecord>;

export const RolloutEnd = z.enum(['done', 'halted', 'cancelled']);

const alertState = {
  key: z.string().describe('Only one alert with this key is open at a time'),
  severity: Severity,
  message: z.string(),
  subjects: z.array(z.string()).optional().describe('What it is about, such as rentals'),
};

export const ImportedMachine = z.object({
  ban: z.object({ reason: z.string(), at: time }).nullable(),
  results: z.array(
    z.object({
      gpu_name: z.string(),
      num_gpus: z.number(),
      bench_rate: z.number(),
      cpu_ram_mb: z.number().nullable(),
      measured_at: time,
    }),
  ),
});

export const FLEET_EVENTS = {
  'drover.fleet.created': Acted.extend({
    fleet_id: z.string(),
    settings: SettingsPatch.optional(),
  }).describe('The fleet got the id that its rentals are labelled with, and its first settings.'),

  'drover.fleet.frozen': Acted.extend({ key: z.string(), reason: z.string() }).describe(
    'Drover may be wrong about the fleet, so it rents and destroys nothing.',
  ),

  'drover.fleet.confirmed': Acted.describe('An operator let a frozen fleet act again.'),

  'drover.fleet.thawed': Acted.describe(
    'The workers are no longer cut off, so the fleet acts again.',
  ),

  'drover.fleet.clock_stepped': Acted.extend({
    by_ms: z.number().describe('Negative if it was set back'),
  }).describe(
    "The controller's clock jumped, and that much time did not pass. Live durations stay as they were.",
  ),
  'drover.fleet.topped_up': Acted.describe(
    'Credit has risen since launches failed for the lack of it, so renting resumes.',
  ),

  'drover.fleet.attached': Acted.describe('Curio called the dispatcher for the first time.'),

  'drover.fleet.runner_ids_reserved': Acted.extend({ last: z.number() }).describe(
    'Runner ids up to this one are never issued.',
  ),

  'drover.fleet.charges_settled': Acted.extend({ day: z.iso.date() }).describe(
    "vast.ai's charges up to this UTC day have been read for the last time.",
  ),

  'drover.token.created': Acted.extend({
    name: z.string(),
    role: Role,
    sha256: z.string().describe('Of the token, in base64url'),
  }).describe('A named token was made.'),

  'drover.token.revoked': Acted.extend({ name: z.string() }).describe('It no longer works.'),

  'drover.rollout.started': numbered
    .extend({ workers: z.number() })
    .describe('The workers that were launched with other settings are to be replaced, one by one.'),

  'drover.rollout.replaced': numbered
    .extend({ predecessor: z.string(), successor: z.string() })
    .describe('A successor works, and its predecessor has been killed.'),

  'drover.rollout.ended': numbered
    .extend({ status: RolloutEnd, reason: z.string() })
    .describe('The roll-out replaces no more workers.'),

  'drover.settings.changed': Acted.extend({
    changes: SettingsPatch,
    previous: SettingsPatch,
  }).describe('Settings changed.'),

  'drover.runbook.changed': Acted.extend({ text: z.string() }).describe(
    "The operator's part of the agent's runbook was replaced.",
  ),

  'drover.machine.banned': aboutMachine
    .extend({
      reason: z.string(),
      host_id: z.number().optional().describe("That host's other machines are not rented either"),
    })
    .describe(
      "The machine is not rented again, nor any of a host that is named. Any ban but the agent's also kills its workers.",
    ),

  'drover.machine.unbanned': aboutMachine.describe('Its ban and its cool-down are lifted.'),

  'drover.machine.imported': aboutMachine
    .extend(ImportedMachine.shape)
    .describe('What vast-manager knew of a machine was taken over.'),

  'drover.note.added': numbered
    .extend({ machine_id: z.number(), note: z.string(), author: z.string() })
    .describe('A note on a machine.'),

  'drover.note.removed': numbered.describe('A note was deleted.'),

  'drover.alert.raised': numbered
    .extend({
      ...alertState,
      standing: z.boolean().describe('It clears by itself when its cause ends'),
    })
    .describe('Something needs a person.'),

  'drover.alert.updated': numbered.extend(alertState).describe('An open alert has new figures.'),

  'drover.alert.acked': numbered.describe('A person has seen the alert.'),

  'drover.alert.cleared': numbered
    .extend({
      key: z.string(),
      message: z.string(),
      standing: z.boolean(),
      superseded: z.boolean().optional().describe('A new alert with its key follows'),
    })
    .describe('The alert is over.'),

  'drover.action.recorded': ActionRecord.describe(
    'The agent asked for something, with this result.',
  ),

  'drover.action.settled': numbered
    .extend(actionOutcome)
    .describe(
      'A waiting action was approved, rejected, withdrawn or expired, or its launch failed.',
    ),

  'drover.agent.used_tokens': Acted.extend({
    input: z.number(),
    output: z.number(),
    key: z.string(),
  }).describe('One request to the model took these tokens, which count towards max_daily_tokens.'),

  'drover.instruction.given': numbered
    .extend({ text: z.string(), key: z.string() })
    .describe("An operator's message. It stays in the agent's context until it is withdrawn."),

  'drover.instruction.withdrawn': numbered.describe("An operator's message no longer applies."),
};
