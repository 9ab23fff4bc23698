import {
  Actor,
  Auth,
  Fault,
  Finding,
  Heartbeat,
  KillCause,
  Offer,
  ProofKinds,
  Rental,
  RentalFacts,
  State,
  Usage,
} from '@drover/fleet';
import { z } from 'zod';
import { figure, text, time } from './fields';
import { Bill } from './money';

export const FleetRow = z.object({
  uuid: z.string(),
  label: z.string(),
  state: State,
  vast_id: figure,
  machine_id: figure,
  gpu_name: text,
  dph: z.number().describe('Its whole price. While it is outbid, only its disk is billed'),
  bid: figure.describe('Dollars an hour for the GPUs. Null unless it is a bid'),
  outbid: z.boolean().describe('Its bid has lost the GPUs. It keeps its state, and may resume'),
  outbid_at: time.nullable().describe('Null unless it is outbid'),
  min_bid: figure.describe('The floor, while it is outbid'),
  restarting: z.boolean().describe('It has resumed, and its prover is not up yet'),
  bench_rate: figure,
  proofs_done: z.number().describe('Settled proofs. For a custom worker, its own count'),
  proofs_failed: figure.describe('Errors, timeouts and forged proofs. Null for a custom worker'),
  measured_rate: figure.describe('Settled proofs for each hour with work'),
  proof_kinds: ProofKinds.nullable().describe('What it gets jobs of. Null if it gets none'),
  own: z.boolean().describe("The operator's machine"),
  suspended: text.describe('Why it gets no jobs'),
  kill_cause: KillCause.nullable(),
  destroyed: z.boolean().describe('It is confirmed gone, or was killed and named no rental'),
  billing: z.boolean().describe('It may be costing money, even if it was killed'),
  origin: z.enum(['launched', 'adopted', 'joined', 'imported']),
  runner_id: figure,
  num_gpus: figure,
  min_rate: z.number(),
  kill_reason: text,
  spent_usd: z.number().describe("Drover's estimate"),
  created_at: time,
  entered_at: time.describe('When it entered its state'),
  killed_at: time.nullable(),
  ended_at: time.nullable().describe('When its bill ended'),
  held_until: time.nullable().describe('Null unless it is held'),
  deadline: z
    .object({ at: time, setting: z.string(), cause: KillCause, reason: z.string() })
    .nullable()
    .describe('When it will be killed unless it does something'),
  heard_at: time.nullable().describe('Its last heartbeat'),
  prover_up: z.boolean().nullable(),
  busy: z.boolean().nullable(),
  gpu_util: figure.describe('Percent'),
  gpu_temp: figure.describe('Degrees Celsius'),
  mem_usage_gb: figure,
  mem_limit_gb: figure,
  status_msg: text,
  geolocation: text,
  ssh_cmd: text,
  history: z.array(z.object({ state: State, at: time })).describe('Oldest first'),
  outbid_spells: z
    .array(z.object({ from: time, to: time.nullable() }))
    .describe('Oldest first, and as billed: each may be short by the time between two listings'),
});
export type FleetRow = z.infer<typeof FleetRow>;

export const Unmanaged = z.object({
  vast_id: z.number(),
  label: text,
  dph: figure,
  gpu_name: text,
  num_gpus: figure,
  status: text,
});
export type Unmanaged = z.infer<typeof Unmanaged>;

export const FleetView = z.object({
  instances: z.array(FleetRow).describe('Newest first'),
  other_fleets: z
    .array(Unmanaged.extend({ fleet_id: z.string() }))
    .describe('What other Drovers on the account have rented'),
  unmanaged: z.array(Unmanaged).describe('The rest of the account. Empty for a past time'),
  capacity_proofs_hr: z.number(),
  projected_proofs_hr: z.number(),
  target_proofs_hr: z.number(),
  total_dph: z.number(),
  at: time,
  seq: z.number().describe('Follow the events after this one to miss no change'),
});
export type FleetView = z.infer<typeof FleetView>;

export const KilledView = z.object({
  instances: z.array(FleetRow).describe('The last to be killed comes first'),
  total: z.number().describe('How many match, with those past the limit'),
});
export type KilledView = z.infer<typeof KilledView>;

export const InstanceView = FleetRow.extend({
  auth: Auth.nullable(),
  launch: z
    .object({
      offer: Offer,
      image: z.string(),
      disk_gb: z.number(),
      traffic_usd: z.number(),
      actor: Actor,
      reason: z.string(),
      run_id: text,
    })
    .nullable(),
  rental: RentalFacts.nullable(),
  listing: Rental.nullable().describe('As the last listing of the marketplace showed it'),
  kill: z
    .object({
      at: time,
      from: State.nullable(),
      cause: KillCause,
      reason: z.string(),
      actor: Actor,
      fault: Fault.nullable(),
    })
    .nullable(),
  usage: Usage,
  bill: Bill.describe("Drover's estimate"),
  billed_usd: figure.describe("vast.ai's charges so far. Null until one has been read"),
  heartbeat: Heartbeat.extend({ time }).nullable(),
  finding: Finding.nullable(),
});
export type InstanceView = z.infer<typeof InstanceView>;

export const Comparison = z.object({
  frozen: text.describe('Why the fleet is frozen, or null'),
  total_dph: z.number().describe('What waiting costs'),
  listed_at: time.nullable().describe('Null while the account cannot be read'),
  matching: z.number().describe('Rentals on which the log and the account agree'),
  differences: z.array(
    z.object({
      vast_id: figure,
      uuid: text,
      kind: z.enum(['adopted', 'gone', 'unlisted', 'killed', 'unheard', 'unmanaged', 'unknown']),
      text: z.string(),
    }),
  ),
});
export type Comparison = z.infer<typeof Comparison>;
