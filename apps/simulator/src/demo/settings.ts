import { DEFAULT_SETTINGS, type SettingsPatch } from '@drover/fleet';

/** A minute of a boot takes a second. */
export const DEMO_SPEEDUP = 60;

/** Proofs take their real time, so the machines are large enough to keep things moving. */
export const DEMO_GPUS = 4;

/** Intervals and deadlines are short, with room for a loaded machine. */
export const DEMO_SETTINGS = {
  mode: 'auto',
  image: 'simulated/cuzk:latest',
  offer_filter: DEFAULT_SETTINGS.offer_filter.replace('dph<=0.9', 'dph<=3.6'),
  target_proofs_hr: 1200,
  min_proofs_hr: 150,
  wait_slo_s: 120,
  max_dph: 12,
  max_instances: 8,
  max_launches_per_15m: 60,
  min_rate: 120,
  // A boot's rent is a sixtieth of a real one's, so its download may cost no more either.
  params_gb: 0.8,
  settle_s: 10,
  monitor_interval_s: 2,
  demand_interval_s: 2,
  demand_stale_s: 30,
  agent_interval_s: 5,
  agent_debounce_s: 1,
  scale_down_after_s: 20,
  register_timeout_s: 60,
  params_timeout_s: 90,
  bench_timeout_s: 60,
  heartbeat_timeout_s: 30,
  drain_timeout_s: 420,
  approval_timeout_s: 120,
  usage_interval_s: 15,
} as const satisfies SettingsPatch;
