import { DEFAULT_SETTINGS, type SettingsPatch } from '@drover/fleet';

/** A simulated minute takes a second. */
export const DEMO_SPEEDUP = 60;

/**
 * Intervals and deadlines are in real seconds, with room for a loaded machine. Rates and waits
 * describe the queue, and so are in its simulated time.
 */
export const DEMO_SETTINGS = {
  mode: 'auto',
  image: 'simulated/curio-cuzk:latest',
  target_proofs_hr: 320,
  min_proofs_hr: 60,
  wait_slo_s: 3600,
  max_dph: 5,
  max_instances: 8,
  max_launches_per_15m: 60,
  min_rate: 30,
  // Rent follows the real clock, so a download may cost no more than its share either.
  params_gb: DEFAULT_SETTINGS.params_gb / DEMO_SPEEDUP,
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
  drain_timeout_s: 45,
  approval_timeout_s: 120,
  usage_interval_s: 15,
} as const satisfies SettingsPatch;
