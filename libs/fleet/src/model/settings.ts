import { z } from 'zod';
import { filterProblem } from '../offer-filter';
import { ProofKinds, WorkerMode } from './jobs';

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

export const Settings = z.strictObject({
  mode: Mode.describe('observe records what the agent would do, approve asks first, auto acts'),
  target_proofs_hr: amount.describe('What the agent builds up to while demand lasts'),
  min_proofs_hr: amount.describe('Capacity that is kept even with no demand'),
  wait_slo_s: seconds.describe('95% of proofs start within this time'),
  max_dph: amount.describe('Cap on dollars per hour, over everything that may be billing'),
  max_daily_usd: amount.nullable().describe('Cap on dollars per UTC day; null for none'),
  max_boot_usd: amount.describe("Cap on the price of one boot's download"),
  max_instances: count.describe('Cap on rentals'),
  max_launches_per_15m: count.describe("Cap on the agent's launches"),
  min_rate: amount.describe('Proofs per hour that a launched machine must benchmark'),
  image: z.string().trim().min(1).max(1024).nullable().describe('Docker image of the workers'),
  onstart: z.string().max(4000).describe('What a rented container runs first'),
  disk_gb: z.number().min(8).max(100_000).describe('Disk of each rental'),
  offer_filter: offerFilter.describe("Which offers may be rented, in vast.ai's filter language"),
  worker_mode: WorkerMode.describe(
    "dispatch: rentals get Curio's jobs. custom: they find their own",
  ),
  proof_kinds: ProofKinds.describe('What rentals fetch parameters for. The market needs both'),
  snap_on_rentals: z.boolean().describe('Lends your own Snap proofs, which Curio does not verify'),
  params_gb: amount.nullable().describe('What a boot downloads; null to go by proof_kinds'),
  job_timeout_s: seconds.describe('Time after which a job goes to another worker'),
  settle_s: seconds.describe('A proof counts once Curio has not sent its job again for this long'),
  monitor_interval_s: seconds.describe('Pause between listings of the marketplace'),
  demand_interval_s: seconds.describe("Pause between readings of Curio's queue"),
  demand_stale_s: seconds.describe('Age at which demand counts as unknown'),
  agent_interval_s: seconds.describe('Longest pause between two looks by the agent'),
  agent_debounce_s: seconds.describe('Quiet time after a change before the agent wakes'),
  scale_down_after_s: seconds.describe('Longest that a surplus worker idles'),
  register_timeout_s: seconds.describe('Deadline from launch to registration'),
  params_timeout_s: seconds.describe('Deadline for fetching the parameters'),
  bench_timeout_s: seconds.describe('Deadline in params_done, and again in bench_done'),
  heartbeat_timeout_s: seconds.describe('Longest time without a heartbeat from a live prover'),
  drain_timeout_s: seconds.describe('Deadline for finishing work when draining'),
  approval_timeout_s: seconds.describe('Time after which an unanswered approval expires'),
  usage_interval_s: seconds.describe("Pause between records of a worker's idle time and proofs"),
  context_tokens: z.number().int().min(1000).max(10_000_000).describe("The model's input budget"),
});
export type Settings = z.infer<typeof Settings>;

export const SettingsPatch = Settings.partial();
export type SettingsPatch = z.infer<typeof SettingsPatch>;

/**
 * What a log means by a setting that it does not mention. This is a stored format: add to it, and
 * never change a value. A new default goes into `DEFAULT_SETTINGS`.
 */
export const UNRECORDED_SETTINGS: Settings = {
  mode: 'observe',
  target_proofs_hr: 0,
  min_proofs_hr: 0,
  wait_slo_s: 7200,
  max_dph: 0,
  max_daily_usd: null,
  max_boot_usd: 2,
  max_instances: 20,
  max_launches_per_15m: 10,
  min_rate: 30,
  image: null,
  onstart:
    'curl -fsS --retry 30 --retry-delay 10 --retry-connrefused -o /root/worker.sh ' +
    '"$DROVER_WORKER_URL/worker.sh" && nohup sh /root/worker.sh >>/root/worker.out 2>&1 &',
  disk_gb: 250,
  offer_filter:
    'disk_space>=250 dph<=0.9 gpu_ram>12.5 cpu_ram>=240 cpu_cores>25 inet_down>100 cuda_vers>=13.0',
  worker_mode: 'dispatch',
  proof_kinds: 'porep',
  snap_on_rentals: false,
  params_gb: null,
  job_timeout_s: 900,
  settle_s: 300,
  monitor_interval_s: 30,
  demand_interval_s: 30,
  demand_stale_s: 300,
  agent_interval_s: 300,
  agent_debounce_s: 1,
  scale_down_after_s: 900,
  register_timeout_s: 2700,
  params_timeout_s: 5400,
  bench_timeout_s: 2700,
  heartbeat_timeout_s: 600,
  drain_timeout_s: 1800,
  approval_timeout_s: 1800,
  usage_interval_s: 900,
  context_tokens: 24_000,
};

/** What a new fleet begins with. Its first event records them. */
export const DEFAULT_SETTINGS: Settings = {
  ...UNRECORDED_SETTINGS,
  // curl's own --retry gives up on a reset connection, and a proxy's error page can come with a 200.
  onstart:
    'until curl -fsS --max-time 60 -o /root/worker.sh "$DROVER_WORKER_URL/worker.sh" && ' +
    'grep -q "^# A Drover worker" /root/worker.sh; do sleep 10; done && ' +
    'nohup sh /root/worker.sh >>/root/worker.out 2>&1 &',
  offer_filter:
    'disk_space>=250 dph<=0.9 gpu_ram>12.5 cpu_ram>=240 cpu_cores_effective>25 cuda_vers>=13.0',
};

/** A fleet that has kept the default of release 0.1.0 gets today's. */
export const onstartOf = ({ onstart }: Settings): string =>
  onstart === UNRECORDED_SETTINGS.onstart ? DEFAULT_SETTINGS.onstart : onstart;
