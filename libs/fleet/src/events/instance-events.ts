import { z } from 'zod';
import { Audit } from '../model/charge';
import { Finding } from '../model/finding';
import { ProofKinds, Results } from '../model/jobs';
import { Acted, Auth, Fault, KillCause, State, Usage } from '../model/lifecycle';
import { Offer } from '../model/offer';
import { BilledAs, RentalFacts } from '../model/rental';

const time = z.iso.datetime();

/** Enough of the instance for a consumer that keeps no state. */
export const About = Acted.extend({
  label: z.string(),
  machine_id: z.number().nullable(),
  gpu_name: z.string().nullable(),
  num_gpus: z.number().nullable(),
  dph: z.number(),
});
export type About = z.infer<typeof About>;

const transition = <To extends State>(to: To) =>
  About.extend({ from: State.nullable(), to: z.literal(to) });

const proofKinds = ProofKinds.optional().describe('Absent for a worker that finds its own work');

const billedFrom = time.optional().describe('When a rental began whose create call the log missed');

export const Billed = z.object({ as: BilledAs, since: time });
export type Billed = z.infer<typeof Billed>;
const billed = Billed.optional().describe('Set if what the rental is billed for has changed');

const bidShown = z
  .number()
  .optional()
  .describe('Set if the marketplace shows a bid that is not on record, or a higher one');

export const ImportedInstance = z.object({
  label: z.string(),
  runner_id: z.number(),
  state: State.exclude(['launching', 'draining']),
  min_rate: z.number(),
  registered_at: time,
  params_done_at: time.nullable(),
  bench_done_at: time.nullable(),
  bench_rate: z.number().nullable(),
  kill: z.object({ at: time, cause: KillCause, reason: z.string() }).nullable(),
  rental: RentalFacts.nullable(),
});

export const INSTANCE_EVENTS = {
  'drover.instance.launching': transition('launching')
    .extend({
      offer: Offer,
      bid: z.number().optional().describe('Dollars per hour for the GPUs. Absent if on demand'),
      max_dph: z.number().optional().describe('The hourly price that a person agreed to'),
      behind: z.number().optional().describe('How many launches were waiting to be rented, if any'),
      replaces: z.string().optional().describe('The worker that it succeeds in a roll-out'),
      image: z.string(),
      disk_gb: z.number(),
      min_rate: z.number(),
      proof_kinds: proofKinds,
      traffic_usd: z.number().describe("Estimated price of the boot's download"),
      reason: z.string(),
      key: z.string().describe('Makes a repeated request harmless'),
      run_id: z.string().nullable().describe("The agent's run that decided it"),
    })
    .describe('A launch passed the money rules. From here it counts against the budget.'),

  'drover.instance.create_attempted': About.extend({
    attempt_id: z.string(),
    token_sha256: z.string().optional().describe("Of the worker's token, in base64url"),
  }).describe('One provisioner may now send the one create call.'),

  'drover.instance.create_postponed': About.describe(
    'The create call was rate-limited and made nothing, so it may be attempted again.',
  ),

  'drover.instance.rented': About.extend({
    rental: RentalFacts,
    billed_from: billedFrom,
    bid: bidShown,
    listed: z.boolean().describe('False while only the answer to the create call says so'),
    bench_rate: z.number().nullable().describe('Set if it benchmarked before its rental was known'),
  }).describe('The marketplace holds a rental for this instance.'),

  'drover.instance.adopted': About.extend({
    rental: RentalFacts,
    billed_from: billedFrom,
    bid: bidShown,
    min_rate: z.number(),
    reason: z.string(),
  }).describe('A rental with no record was taken on, in the state launching.'),

  'drover.instance.rental_changed': About.extend({
    rental: RentalFacts,
    billed,
    bid: bidShown,
    min_bid: z.number().optional().describe('Set if it is outbid, and the least bid has moved'),
  }).describe(
    'The marketplace shows the rental for the first time, or with other facts or status.',
  ),

  'drover.instance.imported': About.extend(ImportedInstance.shape).describe(
    "A row of vast-manager's database was taken over.",
  ),

  'drover.instance.registered': transition('registered')
    .extend({
      runner_id: z.number(),
      min_rate: z.number(),
      auth: Auth,
      join_key: z.string().optional().describe('Tells its join token from a later one'),
      proof_kinds: proofKinds,
      billed,
    })
    .describe('The worker reported for the first time.'),

  'drover.instance.params_done': transition('params_done').describe(
    'The worker has the proving parameters.',
  ),

  'drover.instance.bench_done': transition('bench_done')
    .extend({ rate: z.number() })
    .describe('The worker passed its benchmark.'),

  'drover.instance.running': transition('running')
    .extend({
      boot_s: z.number().nullable().describe('From launch to here; null if that was not seen'),
      reason: z.string().optional().describe('Why it was taken back from draining'),
    })
    .describe('The worker takes work.'),

  'drover.instance.draining': transition('draining')
    .extend({ reason: z.string() })
    .describe('The worker is to finish its work and take no more.'),

  'drover.instance.outbid': About.extend({
    min_bid: z.number().nullable().describe('The least bid that the marketplace showed then'),
    billed,
  }).describe(
    'Its bid has lost the GPUs. It keeps its disk and its state, and may resume unasked.',
  ),

  'drover.instance.resumed': About.extend({ billed }).describe(
    'An outbid rental has its GPUs again.',
  ),

  'drover.instance.restarted': About.describe('The prover of a resumed worker is up again.'),

  'drover.instance.bid_changed': About.extend({ bid: z.number(), reason: z.string() }).describe(
    'A new bid passed the money rules, and is to be placed.',
  ),

  'drover.instance.bid_placed': About.extend({ bid: z.number() }).describe(
    'The marketplace took the new bid.',
  ),

  'drover.instance.bid_refused': About.extend({ bid: z.number(), reason: z.string() }).describe(
    'The marketplace refused the new bid, so the one before it stands.',
  ),

  'drover.instance.killed': transition('killed')
    .extend({
      cause: KillCause,
      reason: z.string(),
      fault: Fault.nullable(),
      rate: z.number().optional().describe('Of the benchmark that it failed'),
      usage: Usage,
    })
    .describe('The instance is no longer wanted. It may still be billing.'),

  'drover.instance.destroy_ordered': About.describe(
    'An operator wants its rental destroyed, although the fleet is frozen.',
  ),

  'drover.instance.destroyed': About.extend({
    reason: z.string(),
    last_seen: time.optional().describe('Set if it went unobserved, at some time after this'),
    total_usd: z
      .number()
      .optional()
      .describe('The estimate for the whole rental. Release 0.1.0 left it out'),
    unknown_usd: z.number().optional().describe('The most that it may have cost besides'),
  }).describe('The rental is confirmed gone, or was never made. Only this ends the bill.'),

  'drover.instance.charged': About.pick({ actor: true, machine_id: true })
    .extend({
      vast_id: z.number(),
      day: z.iso.date().describe('In UTC'),
      usd: z.number(),
      excess_usd: z.number().describe('What the budgets had not counted of it'),
      audit: Audit.optional().describe('Set if this machine has overcharged, now or before'),
    })
    .describe(
      "vast.ai's charge for one day of the rental is new or has changed. It can follow its end.",
    ),

  'drover.instance.unlinked': About.describe(
    "The rental that a killed worker's label names is not this fleet's to destroy.",
  ),

  'drover.instance.held': About.extend({ until: time, reason: z.string() }).describe(
    'Its deadlines are suspended.',
  ),

  'drover.instance.released': About.describe('Its deadlines start again.'),

  'drover.instance.reporting': About.describe(
    'A worker with no token sent its first heartbeat, and is held to the deadline from now on.',
  ),

  'drover.instance.usage': About.extend({
    usage: Usage,
    real_rate: z.number().nullable().describe('Proofs per busy hour since the last such event'),
  }).describe("A running worker's busy time, idle time and proofs so far."),

  'drover.instance.results': About.pick({
    actor: true,
    machine_id: true,
    gpu_name: true,
    num_gpus: true,
  })
    .extend(Results.shape)
    .describe(
      "What came of a worker's jobs, or its Curio tasks, in one period. The last can follow its end.",
    ),

  'drover.instance.struck': About.pick({ actor: true, machine_id: true })
    .extend({
      request_id: z.string(),
      key: z.string().describe('Makes a repeated report harmless'),
    })
    .describe("Curio sent a job again after this worker's proof, and took another machine's."),

  'drover.instance.suspended': About.extend({
    cause: KillCause,
    reason: z.string(),
    provisional: z.boolean().optional().describe('It is held, and is reinstated if it recovers'),
  }).describe(
    'It gets no jobs, and is no capacity. Unless it is held or an own machine, it is killed.',
  ),

  'drover.instance.reinstated': About.describe('A suspended worker is back in service.'),

  'drover.instance.diagnosed': Acted.extend({ finding: Finding }).describe(
    'What the diagnosis found.',
  ),
};
