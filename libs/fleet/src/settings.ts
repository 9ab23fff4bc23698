import { filterProblem } from '@drover/marketplace/language';
import { z } from 'zod';
import { ProofKinds, WorkerMode } from './model/jobs';

const A_YEAR_S = 365 * 86_400;
const seconds = z.number().min(1).max(A_YEAR_S);
const amount = z.number().nonnegative().max(1e9);
const count = amount.int();

export const Mode = z.enum(['observe', 'approve', 'auto']);
export type Mode = z.infer<typeof Mode>;

const offerFilter = z
  .string()
  .max(2000)
  .superRefine((text, context) => {
    const message = filterProblem(text);
    if (message) context.addIssue({ code: 'custom', message });
  });

// curl's own --retry gives up on a reset connection, and a proxy's error page can come with a 200.
const ONSTART =
  'until curl -fsS --max-time 60 -o /root/worker.sh "$DROVER_WORKER_URL/worker.sh" && ' +
  'grep -q "^# A Drover worker" /root/worker.sh; do sleep 10; done && ' +
  'nohup sh /root/worker.sh >>/root/worker.out 2>&1 &';
const ONSTART_OF_0_1_0 =
  'curl -fsS --retry 30 --retry-delay 10 --retry-connrefused -o /root/worker.sh ' +
  '"$DROVER_WORKER_URL/worker.sh" && nohup sh /root/worker.sh >>/root/worker.out 2>&1 &';

interface SettingInfo<Value> {
  group: 'Mode' | 'Budget' | 'Capacity' | 'Workers' | 'Jobs' | 'Deadlines' | 'Agent and polling';
  label: string;
  /** Every number has one. */
  unit?: string;
  /** The lines of its text box. */
  rows?: number;
  /** What a new fleet begins with. Its first event records it. */
  default: Value;
  /** The first default, if that has changed: older logs mean it by not mentioning the setting. */
  unrecorded?: Value;
}

/** Apart from zod's own metadata, which would put each default into the schema of a PATCH. */
const info = z.registry<SettingInfo<z.$output>>();

/** The API, `drover config`, the dashboard's form and the reference all follow this list. */
export const Settings = z.strictObject({
  mode: Mode.describe(
    'observe records what the agent would do, approve asks first, auto acts',
  ).register(info, { group: 'Mode', label: 'Mode', default: 'observe' }),

  max_dph: amount
    .describe('Cap on dollars per hour, over everything that may be billing')
    .register(info, { group: 'Budget', label: 'Hourly budget', unit: '$/h', default: 0 }),
  max_daily_usd: amount
    .nullable()
    .describe('Cap on dollars per UTC day; null for none')
    .register(info, { group: 'Budget', label: 'Daily budget', unit: '$', default: null }),
  max_monthly_usd: amount
    .nullable()
    .describe('Cap on dollars per UTC month; null for none')
    .register(info, { group: 'Budget', label: 'Monthly budget', unit: '$', default: null }),
  max_boot_usd: amount
    .describe("Cap on the price of one boot's download")
    .register(info, { group: 'Budget', label: 'Dearest download', unit: '$ a boot', default: 2 }),
  max_instances: count
    .describe('Cap on rentals')
    .register(info, { group: 'Budget', label: 'Most instances', unit: 'rentals', default: 20 }),
  max_launches_per_15m: count
    .nullable()
    .describe("Cap on the agent's launches; null for none until most of them are wasted")
    .register(info, {
      group: 'Budget',
      label: 'Launch limit',
      unit: 'in 15 min',
      default: null,
      unrecorded: 10,
    }),
  bids: z
    .enum(['off', 'auto'])
    .describe('auto lets the agent bid for rentals, which cost less and can be interrupted')
    .register(info, { group: 'Budget', label: 'Bids', default: 'off' }),
  fil_usd: amount
    .nullable()
    .describe("The price of a FIL, for the margin on the market's proofs; null for none")
    .register(info, { group: 'Budget', label: 'Price of FIL', unit: '$', default: null }),

  target_proofs_hr: amount
    .describe('What the agent builds up to while demand lasts')
    .register(info, { group: 'Capacity', label: 'Target', unit: 'proofs/h', default: 0 }),
  min_proofs_hr: amount
    .describe('Capacity that is kept even with no demand')
    .register(info, { group: 'Capacity', label: 'Floor', unit: 'proofs/h', default: 0 }),
  wait_slo_s: seconds
    .describe('95% of proofs start within this time')
    .register(info, { group: 'Capacity', label: 'Acceptable wait', unit: 's', default: 7200 }),
  scale_down_after_s: seconds
    .describe('Longest that a surplus worker idles')
    .register(info, { group: 'Capacity', label: 'Scale down after', unit: 's', default: 900 }),

  image: z
    .string()
    .trim()
    .min(1)
    .max(1024)
    .nullable()
    .describe('Docker image of the workers')
    .register(info, { group: 'Workers', label: 'Image', rows: 1, default: null }),
  offer_filter: offerFilter
    .describe("Which offers may be rented, in vast.ai's filter language")
    .register(info, {
      group: 'Workers',
      label: 'Offer filter',
      rows: 2,
      default:
        'disk_space>=250 dph<=0.9 gpu_ram>12.5 cpu_ram>=240 cpu_cores_effective>25 cuda_vers>=13.0',
      unrecorded:
        'disk_space>=250 dph<=0.9 gpu_ram>12.5 cpu_ram>=240 cpu_cores>25 inet_down>100 cuda_vers>=13.0',
    }),
  onstart: z.string().max(4000).describe('What a rented container runs first').register(info, {
    group: 'Workers',
    label: 'Start command',
    rows: 3,
    default: ONSTART,
    unrecorded: ONSTART_OF_0_1_0,
  }),
  min_rate: amount
    .describe('Proofs per hour that a launched machine must benchmark')
    .register(info, { group: 'Workers', label: 'Minimum rate', unit: 'proofs/h', default: 30 }),
  disk_gb: z
    .number()
    .min(8)
    .max(100_000)
    .describe('Disk of each rental')
    .register(info, { group: 'Workers', label: 'Disk', unit: 'GB', default: 250 }),
  params_gb: amount
    .nullable()
    .describe('What a boot downloads; null for 47.3, or 82.7 with Snap, or 144 for a custom worker')
    .register(info, { group: 'Workers', label: 'Download', unit: 'GB', default: null }),

  worker_mode: WorkerMode.describe(
    "dispatch: rentals get Curio's jobs. custom: they find their own work",
  ).register(info, { group: 'Jobs', label: 'Worker mode', default: 'dispatch' }),
  proof_kinds: ProofKinds.describe(
    'What rentals fetch parameters for. The market needs porep,snap',
  ).register(info, { group: 'Jobs', label: 'Kinds of proof', default: 'porep' }),
  snap_on_rentals: z
    .boolean()
    .describe('Lends your own Snap proofs, which Curio does not verify')
    .register(info, { group: 'Jobs', label: 'Snap on rentals', default: false }),
  job_timeout_s: seconds
    .describe('Time after which a job goes to another worker')
    .register(info, { group: 'Jobs', label: 'Time for a job', unit: 's', default: 900 }),
  settle_s: seconds
    .describe('A proof counts once Curio has not sent its job again for this long')
    .register(info, { group: 'Jobs', label: 'Time to settle', unit: 's', default: 300 }),

  register_timeout_s: seconds
    .describe('Deadline from launch to registration')
    .register(info, { group: 'Deadlines', label: 'To register', unit: 's', default: 2700 }),
  params_timeout_s: seconds
    .describe('Deadline for fetching the parameters')
    .register(info, { group: 'Deadlines', label: 'To fetch parameters', unit: 's', default: 5400 }),
  bench_timeout_s: seconds
    .describe('Deadline in params_done, and again in bench_done')
    .register(info, { group: 'Deadlines', label: 'To benchmark', unit: 's', default: 2700 }),
  heartbeat_timeout_s: seconds
    .describe('Longest time without a heartbeat from a live prover')
    .register(info, { group: 'Deadlines', label: 'Between heartbeats', unit: 's', default: 600 }),
  drain_timeout_s: seconds
    .describe('Deadline for finishing work when draining')
    .register(info, { group: 'Deadlines', label: 'To drain', unit: 's', default: 1800 }),
  outbid_timeout_s: seconds
    .describe('Longest that an outbid rental is kept, in case it resumes')
    .register(info, { group: 'Deadlines', label: 'To resume', unit: 's', default: 21_600 }),
  approval_timeout_s: seconds
    .describe('Time after which an unanswered approval expires')
    .register(info, { group: 'Deadlines', label: 'To approve', unit: 's', default: 1800 }),

  agent_interval_s: seconds
    .describe('Longest pause between two looks by the agent')
    .register(info, {
      group: 'Agent and polling',
      label: 'Agent interval',
      unit: 's',
      default: 300,
    }),
  agent_debounce_s: seconds
    .describe('Quiet time after a change before the agent wakes')
    .register(info, { group: 'Agent and polling', label: 'Agent debounce', unit: 's', default: 1 }),
  context_tokens: z
    .number()
    .int()
    .min(1000)
    .max(10_000_000)
    .describe("The model's input budget")
    .register(info, {
      group: 'Agent and polling',
      label: 'Context',
      unit: 'tokens',
      default: 24_000,
    }),
  max_daily_tokens: count
    .nullable()
    .describe(
      "Cap on the model's tokens per UTC day, after which the planner decides; null for none",
    )
    .register(info, {
      group: 'Agent and polling',
      label: 'Daily tokens',
      unit: 'tokens',
      default: 2_000_000,
    }),
  monitor_interval_s: seconds.describe('Pause between listings of the marketplace').register(info, {
    group: 'Agent and polling',
    label: 'Marketplace interval',
    unit: 's',
    default: 30,
  }),
  charges_interval_s: seconds
    .describe("Pause between readings of vast.ai's charges")
    .register(info, {
      group: 'Agent and polling',
      label: 'Charges interval',
      unit: 's',
      default: 3600,
    }),
  demand_interval_s: seconds.describe("Pause between readings of Curio's queue").register(info, {
    group: 'Agent and polling',
    label: 'Demand interval',
    unit: 's',
    default: 30,
  }),
  demand_stale_s: seconds.describe('Age at which demand counts as unknown').register(info, {
    group: 'Agent and polling',
    label: 'Demand is stale after',
    unit: 's',
    default: 300,
  }),
  usage_interval_s: seconds
    .describe("Pause between records of a worker's idle time and proofs")
    .register(info, {
      group: 'Agent and polling',
      label: 'Usage interval',
      unit: 's',
      default: 900,
    }),
});
export type Settings = z.infer<typeof Settings>;
export type SettingKey = keyof Settings;

export const SettingsPatch = Settings.partial();
export type SettingsPatch = z.infer<typeof SettingsPatch>;

export const SETTING_KEYS = Settings.keyof().options;

export const settingInfo = (key: SettingKey) =>
  info.get(Settings.shape[key]) as SettingInfo<Settings[SettingKey]>;

const settingsFrom = (valueOf: (setting: SettingInfo<unknown>) => unknown) =>
  Object.fromEntries(SETTING_KEYS.map((key) => [key, valueOf(settingInfo(key))])) as Settings;

export const DEFAULT_SETTINGS = settingsFrom((setting) => setting.default);

/** What a log means by a setting that it does not mention. A stored format: no value may change. */
export const UNRECORDED_SETTINGS = settingsFrom((setting) =>
  'unrecorded' in setting ? setting.unrecorded : setting.default,
);

/** A fleet that has kept the default of release 0.1.0 gets today's. */
export const onstartOf = ({ onstart }: Settings): string =>
  onstart === ONSTART_OF_0_1_0 ? ONSTART : onstart;
